// What the reader has chosen lives in the address after "#", so links, Back and reload all keep it.
const address = (() => {
  const current = () => new URLSearchParams(location.hash.slice(1));

  function hashWith(changes) {
    const values = current();
    for (const [key, value] of Object.entries(changes)) value ? values.set(key, value) : values.delete(key);
    return `#${values}`;
  }

  const listeners = [];
  const changed = () => listeners.forEach((listener) => listener());
  addEventListener("popstate", changed);

  return {
    get: (key) => current().get(key) ?? "",
    hashWith,
    listen: (listener) => listeners.push(listener),
    // A move that Back undoes.
    go(changes) {
      history.pushState(null, "", hashWith(changes));
      changed();
    },
    // A small change, such as a typed letter, that Back should not stop at.
    amend(changes) {
      history.replaceState(null, "", hashWith(changes));
      changed();
    },
    // Keeps a form control's value under its id. A change also makes the `others`.
    bind(control, others = {}) {
      const isBox = control.type === "checkbox";
      const restore = () => {
        const value = this.get(control.id);
        if (isBox) control.checked = Boolean(value);
        else if (control.value !== value) control.value = value || (control.type === "range" ? control.defaultValue : "");
      };
      control.oninput = () => this.amend({ [control.id]: isBox ? control.checked : control.value, ...others });
      listeners.unshift(restore);
      restore();
    },
  };
})();
