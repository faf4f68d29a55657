// Plays a recording's video from a given second. Videos are linked from disk, not embedded.
const player = (() => {
  const video = byId("video"), copies = new Map();
  let address, second;

  function load() {
    const source = copies.get(address) ?? address;
    if (video.getAttribute("src") !== source) {
      byId("unplayable").hidden = true;
      video.src = source;
    }
    video.currentTime = second;
    video.play().catch(() => {});  // a file that cannot be played raises the error event too
  }

  video.onerror = () => { byId("unplayable").hidden = false; };
  byId("video-file").onchange = ({ target }) => {
    copies.set(address, URL.createObjectURL(target.files[0]));
    load();
  };
  byId("close-player").onclick = () => {
    video.pause();
    byId("player").hidden = true;
  };

  return (recording, frame) => {
    if (!recording.video) return;
    [address, second] = [recording.video, frame / recording.rate];
    byId("playing").textContent = `${recording.name}, from ${rounded(second)} s`;
    byId("player").hidden = false;
    load();
  };
})();
