// Plays a recording's video from a given second. Videos are linked, not embedded, so each is sought
// at several addresses, and the reader may choose the files where the page cannot reach them.
const play = (() => {
  // A file that is absent and one that cannot be decoded have the same error code, but not the same message.
  // Of a file on disk, Firefox will not say which it is.
  const ABSENT = /^MEDIA_ELEMENT_ERROR|^\d{3}:/, UNTOLD = "Failed to open media";
  const video = byId("video"), chosen = new Map(), working = new Map();
  const stem = (file) => file.replace(/\.[^.]*$/, "").toLowerCase();
  const served = location.protocol.startsWith("http"), reachesFiles = served || location.protocol === "file:";
  let wanted, second, untried, undecodable, untold, opener;

  function fail(cause) {
    video.removeAttribute("src");
    video.load();
    [video.hidden, byId("unplayable").hidden, byId("cause").textContent] = [true, false, cause];
  }

  function tryNext() {
    if (untried.length) video.src = untried.shift();
    else if (undecodable) fail(`This browser cannot play the format of ${wanted.file}. Choose a copy with the same name in another, such as WebM or MP4 with H.264:`);
    else if (served) fail(`The server of this page does not have ${wanted.file}. Choose it, or all the videos at once:`);
    else if (untold) fail(`${wanted.file} has moved, or this browser cannot play its format. Choose it to find out:`);
    else if (reachesFiles) fail(`${wanted.file} is no longer where this report can find it. Choose it, or all the videos at once:`);
    else fail(`This page is shown inside another program, which keeps it from opening ${wanted.file}. Choose it, or all the videos at once:`);
  }

  function start() {
    const known = chosen.get(stem(wanted.file)) ?? working.get(wanted);
    [untried, undecodable] = [known ? [known] : reachesFiles ? [...wanted.addresses] : [], false];
    [video.hidden, byId("unplayable").hidden] = [false, true];
    tryNext();
  }

  video.onerror = () => {
    untold = video.error.message === UNTOLD;
    undecodable ||= !(untold || ABSENT.test(video.error.message)) || video.src.startsWith("blob:");
    tryNext();
  };
  video.onloadedmetadata = async () => {
    const source = video.src, seeks = video.seekable.length && video.seekable.end(0) > 0;
    if (!video.videoWidth) { // only its sound can be decoded
      undecodable = true;
      return tryNext();
    }
    if (!seeks && source.startsWith("http")) { // a simple server sends only whole files
      const copy = URL.createObjectURL(await (await fetch(source)).blob());
      if (video.src === source) video.src = copy;
      return;
    }
    working.set(wanted, source);
    video.currentTime = second;
    if (!byId("player").hidden) video.play().catch(() => {}); // the controls remain
  };
  byId("video-file").onchange = ({ target }) => {
    const files = [...target.files];
    for (const file of files) chosen.set(stem(file.name), URL.createObjectURL(file));
    target.value = "";
    if (files.some((file) => stem(file.name) === stem(wanted.file))) start();
    else if (files.length) fail(`${files[0].name} is not this recording's video. Choose ${wanted.file}, or a copy with the same name:`);
  };

  function close() {
    video.pause();
    byId("player").hidden = true;
    opener.focus({ preventScroll: true });
  }
  byId("close-player").onclick = close;
  addEventListener("keydown", ({ key }) => key === "Escape" && !byId("player").hidden && close(), true);

  return (recording, { start: from }) => {
    if (!recording.video) return;
    [wanted, second, opener] = [recording.video, from, document.activeElement];
    byId("playing").textContent = `${recording.name}, from ${rounded(second)} s`;
    byId("player").hidden = false;
    byId("close-player").focus({ preventScroll: true });
    start();
  };
})();
