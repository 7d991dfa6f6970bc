// A worker. A hidden tab gets no frames and about one timer a second, but its workers keep time.
const intervalMs = 20;

setInterval(() => postMessage(null), intervalMs);
