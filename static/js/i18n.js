// Translates the scripts' words. `make messages` finds the calls, and each page brings their translations.

const { lang, dataset } = document.documentElement;
const translations = JSON.parse(document.querySelector("meta[name=translations]").content);

// Scripts format by these, never by the browser's own language, which may not be the page's.
export const dateFormat = (options) => new Intl.DateTimeFormat(lang, { hourCycle: "h23", ...options });
export const numberFormat = (options) => new Intl.NumberFormat(dataset.numbers, { useGrouping: "always", ...options });
export const number = numberFormat().format;

const fill = (text, values) => text.replace(/%%|%\((\w+)\)s/g, (_match, name) => (name ? values[name] : "%"));

export const _ = (text, values = {}) => fill(translations[text] ?? text, values);

// `%(num)s` is the count, with its separators.
export const ngettext = (singular, plural, count, values = {}) => {
  const [one, many] = translations[singular] ?? [singular, plural];
  return fill(count === 1 ? one : many, { num: number(count), ...values });
};
