// The browser's half of Browser.cs. It keeps to ES5, which every version of Unity's Emscripten reads.
// Unity exports _malloc and _free. Pointers are taken as unsigned, since the heap may pass 2 GB.
var DoukiLibrary = {
  $douki: {
    FAILED: 0, READY: 1, MESSAGE: 2, HIDDEN: 3, SHOWN: 4, NEW_NETWORK: 5,
    MAX_UNSENT_BYTES: 1048576,
    callback: 0,
    jobs: {},

    // Gives C# a job's news, with bytes, a text or neither.
    tell: function (id, kind, news) {
      if (!douki.jobs[id]) return;
      var bytes = news instanceof ArrayBuffer ? new Uint8Array(news) : new TextEncoder().encode(news);
      var pointer = _malloc(bytes.length + 1), callback = douki.callback;
      HEAPU8.set(bytes, pointer >>> 0);
      try {
        {{{ makeDynCall('viiii', 'callback') }}}(id, kind, pointer, bytes.length);
      } finally {
        _free(pointer);
      }
    },
  },

  DoukiListen: function (callback) {
    douki.callback = callback;
  },

  DoukiStop: function (id) {
    var job = douki.jobs[id];
    delete douki.jobs[id];
    if (job) job.stop();
  },

  DoukiWait: function (id, milliseconds) {
    var timer = setTimeout(function () { douki.tell(id, douki.READY); }, milliseconds);
    douki.jobs[id] = { stop: function () { clearTimeout(timer); } };
  },

  DoukiFetch: function (id, url, authorization, body) {
    var abort = new AbortController();
    var request = { headers: { Authorization: UTF8ToString(authorization) }, cache: 'no-store', signal: abort.signal };
    if (body) {
      request.method = 'POST';
      request.headers['Content-Type'] = 'application/json';
      request.body = UTF8ToString(body);
    }
    douki.jobs[id] = { stop: function () { abort.abort(); } };
    var status;
    fetch(UTF8ToString(url), request).then(function (response) {
      status = response.status;
      return response.arrayBuffer();
    }).then(function (reply) {
      douki.tell(id, status, reply);
    }, function (error) {
      douki.tell(id, douki.FAILED, error.message);
    });
  },

  DoukiOpen: function (id, url) {
    var socket;
    douki.jobs[id] = { stop: function () { if (socket) socket.close(1000); } };
    try {
      socket = douki.jobs[id].socket = new WebSocket(UTF8ToString(url));
    } catch (error) {
      // Its message may hold the address, and so the token.
      douki.tell(id, douki.FAILED, 'the browser refused the socket with a ' + error.name + '; a page on https needs a server on https');
      return;
    }
    socket.binaryType = 'arraybuffer';
    socket.onopen = function () { douki.tell(id, douki.READY); };
    socket.onmessage = function (event) { douki.tell(id, douki.MESSAGE, event.data); };
    socket.onclose = function (event) { douki.tell(id, douki.FAILED, 'WebSocket code ' + event.code); };
  },

  DoukiSend: function (id, data, offset, count) {
    var socket = douki.jobs[id] && douki.jobs[id].socket, start = (data >>> 0) + offset;
    if (!socket || socket.readyState !== WebSocket.OPEN) return;
    if (socket.bufferedAmount > douki.MAX_UNSENT_BYTES) socket.close(1000);
    else socket.send(HEAPU8.slice(start, start + count));
  },

  // Unity runs no frames in a hidden page, so it cannot be relied on to say that it has stopped.
  DoukiWatchPage: function (id) {
    var abort = new AbortController();
    function on(target, name, listener) { target.addEventListener(name, listener, { signal: abort.signal }); }
    function visibility() { douki.tell(id, document.hidden ? douki.HIDDEN : douki.SHOWN); }
    douki.jobs[id] = { stop: function () { abort.abort(); } };
    on(document, 'visibilitychange', visibility);
    on(window, 'online', function () { douki.tell(id, douki.NEW_NETWORK); });
    if (document.hidden) visibility();
  },
};

autoAddDeps(DoukiLibrary, '$douki');
mergeInto(LibraryManager.library, DoukiLibrary);
