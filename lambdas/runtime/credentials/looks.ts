// What a value's own characters say about it.

const SWITCH =
  /^(|true|false|yes|no|on|off|none|null|nil|undefined|~|enabled?|disabled?|required|optional|auto|default|always|never|\d{1,3})$/i;
const SETTING =
  /^(basic|bearer|digest|oidc|oauth2?|ldap|md5|trust|scram-sha-\d+|string|str|text,?|(var)?char\(\d+\),?|include|same-origin|\d+(\.\d+)?(ms|[smhd])|\[\]|\{\}|[-*.\\]+|(~|\.{0,2})(\/[\w.${}-]+){2,}\/?|arn:\S+|\w+:\/\/\S*)$/i;
/** Of shells, Kubernetes and templates. `${NAME:default}` is none, since it holds a value. */
const VARIABLE =
  /^(\$([A-Z_][A-Z\d_]*|[a-z_]+|\d)|\$\(.*\)|`.*`|\$\w*\{([^{}:]*(:[-=]?|:\?[^{}]*|:-?\$[^:]*)?|[a-z]+:[^-=][^{}]*)\}|[#%]\{[^{}]*\}|\{\{.*\}\}|<%.*%>|<[\w -]+>|%(\(\w+\))?[sv]|%[A-Z_]+%|__\w+__|@[A-Z_]+@|(os\.environ\/|env:)[A-Z\d_]+)$/s;
/** Letters and digits that together are the name of a standard or a product, or an amount. */
const TERM =
  /^(v?\d+((alpha|beta|rc)\d*)?|\d+[a-z]{1,4}|(sha|md|aes|rsa|[hrep]s|ed|x|pkcs|base|utf|u?int|float|ipv|tlsv?|sslv?|https?|oauth|saml|route|amd|arm|win|log|pbkdf|argon|python|php|sqlite|apache|nistp)\d+([a-z]{1,3}\d*)?)$/i;

export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;

/** Every text has these, so they are nobody's secret. */
export function isSwitch(value: string): boolean {
  return SWITCH.test(value);
}

/** A switch, an amount, a path, an address or a variable: no credential, whatever it is called. */
export function isHarmless(value: string): boolean {
  const text = value.trim().replace(/^(Bearer|Basic|Token) +/, '');
  return SWITCH.test(text) || SETTING.test(text) || VARIABLE.test(text);
}

/** The runs of letters and digits that are no word, number or term: `hunter2`, `xKqPzm`, but not `v1beta1`. */
export function oddRunsIn(text: string, shortest: number): string[] {
  const isOdd = (run: string): boolean =>
    /\d/.test(run) ? /[a-z]/i.test(run) && !TERM.test(run) : run.length >= 8 && shareOfWords(run) < 0.4;
  return (text.match(/[A-Za-z\d]+/g) ?? []).filter((run) => run.length >= shortest && isOdd(run));
}

/** A generated key has all three kinds of character, and few runs that read as words. */
export function isRandom(value: string): boolean {
  const changes = (value.match(/[A-Z]+|[a-z]+|\d+/g) ?? []).length;
  const hasAll = /\d/.test(value) && /[A-Z]/.test(value) && /[a-z]/.test(value);
  return hasAll && changes > value.length * 0.4 && shareOfWords(value) < (value.length < 20 ? 0.5 : 0.6);
}

function shareOfWords(text: string): number {
  const words = text.match(/[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])/g) ?? [];
  return words.filter((word) => /[aeiouy]/i.test(word)).join('').length / text.length;
}
