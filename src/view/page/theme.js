// Chooses the theme, and gives its colours to the canvases, which CSS does not reach.

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * A variable of theme.css.
 * @param {string} name
 */
export function colour(name) {
  if (!colours.has(name)) {
    const style = getComputedStyle(document.documentElement);
    colours.set(name, style.getPropertyValue(`--${name}`).trim());
  }
  return colours.get(name) || "";
}

/** @param {import("./store.js").Store} store */
export function followTheme(store) {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.addEventListener("change", () => store.set({ isDark: preference.matches }));
  store.set({ isDark: preference.matches });
  store.watch(["isDark"], () => {
    document.documentElement.dataset.theme = store.state.isDark ? "dark" : "light";
    colours.clear();
  });
}
