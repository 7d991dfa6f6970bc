import type { Dial } from "douki";
import { element, isOn } from "../page/dom.js";
import type { Lag } from "./lag.js";

/** Opens the browser's own WebTransport sessions, behind the page's sliders and its switch. */
export function switchedDial(lag: Lag): Dial | false {
  if (typeof WebTransport === "undefined") return false;
  return (url, options) => {
    if (!isOn("webtransport")) throw new Error("WebTransport is switched off");
    const session = new WebTransport(url, options);
    const close = () => session.close();
    const control = element("webtransport", HTMLInputElement);
    control.addEventListener("change", close);
    const closed = session.closed.finally(() => control.removeEventListener("change", close));
    return { ready: session.ready, closed, datagrams: heldBack(session.datagrams, lag), close };
  };
}

function heldBack(datagrams: ReturnType<Dial>["datagrams"], lag: Lag): ReturnType<Dial>["datagrams"] {
  const writer = (datagrams.createWritable?.() ?? datagrams.writable)?.getWriter();
  const delayed = new TransformStream<Uint8Array, Uint8Array>({
    transform: (datagram, out) => lag.datagram(() => out.enqueue(datagram)),
  });
  return {
    readable: datagrams.readable.pipeThrough(delayed),
    writable: new WritableStream({
      write: (datagram) => lag.datagram(() => writer?.write(datagram)),
    }),
  };
}
