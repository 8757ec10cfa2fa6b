// Translates the scripts' words. `make messages` finds the calls, and each page brings their translations.

const language = document.documentElement.lang;
const translations = JSON.parse(document.querySelector("meta[name=translations]").content);

const fill = (text, values) => text.replace(/%%|%\((\w+)\)s/g, (_match, name) => (name ? values[name] : "%"));

export const _ = (text, values = {}) => fill(translations[text] ?? text, values);

// `%(num)s` is the count, with its separators.
export const ngettext = (singular, plural, count, values = {}) => {
  const text = translations[singular]?.[new Intl.PluralRules(language).select(count)] ?? (count === 1 ? singular : plural);
  return fill(text, { num: count.toLocaleString(language), ...values });
};
