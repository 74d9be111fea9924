// What a value's own characters say about it.

const SWITCH =
  /^(|true|false|yes|no|on|off|none|null|nil|undefined|~|enabled?|disabled?|required|optional|auto|default|always|never|\d{1,3})$/i;
const SETTING =
  /^(basic|bearer|digest|oidc|oauth2?|ldap|md5|trust|scram-sha-\d+|string|str|text,?|(var)?char\(\d+\),?|include|same-origin|\d+(\.\d+)?(ms|[smhd])|\[\]|\{\}|[-*.\\]+|(~|\.{0,2})(\/[\w.${}-]+){2,}\/?|arn:\S+|\w+:\/\/\S*)$/i;
/** Of shells, Kubernetes and templates. One with a default, such as `${NAME:x}`, is none. */
const VARIABLE =
  /^(\$([A-Z_][A-Z\d_]*|[a-z_]+([A-Z][a-z]+)*|\d)|\$\(.*\)|`(.* .*|\$\{.*\})`|\$\w*\{([^{}:]*(:[-=]?|:\?[^{}]*|:-?\$[^:]*)?|[a-z]+:[^-=][^{}]*)\}|[#%]\{[^{}]*\}|\{\{.*\}\}|<%([^"']|["'][A-Z\d_]+["'])*%>|<[\w -]+>|%(\(\w+\))?[sv]|%[A-Z_]+%|__\w+__|@[A-Z_]+@|(os\.environ\/|env:)[A-Z\d_]+)$/s;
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

/** In one case only, as hex or base32 is. Shorter ones are the ids of cloud resources and pods. */
export function isRandomInOneCase(value: string): boolean {
  if (/^[\da-f]+$/i.test(value)) return value.length >= 20 && /\d/.test(value) && /\D/.test(value);
  const changes = (value.match(/[a-z]+|\d+/gi) ?? []).length;
  return /^([a-z\d]{20,}|[A-Z\d]{20,})$/.test(value) && changes >= 5 && !/[a-z]{10}/.test(value.replace(/\d.*/, ''));
}

/** In groups of equal length, as licence keys are. */
export function isGroupedKey(value: string): boolean {
  const groups = value.split('-');
  const isEven = groups.length >= 4 && groups.every((group) => group.length >= 4 && group.length === groups[0]?.length);
  return isEven && groups.filter((group) => /\d/.test(group) && /[g-z]/i.test(group)).length >= 2;
}

function shareOfWords(text: string): number {
  const words = text.match(/[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])/g) ?? [];
  return words.filter((word) => /[aeiouy]/i.test(word)).join('').length / text.length;
}

/** A word that is no word of a language, and no address, path, version or variable. */
export function looksLikePassword(word: string): boolean {
  const value = unquoted(word)
    .replace(new RegExp(UUID, 'gi'), '')
    .replace(/\$\{?[A-Z_][A-Z\d_]*\}?|\\[nrt]/g, '');
  if (
    isHarmless(value) ||
    /^\.|^\/\/|^--[a-z]|\.[a-z]{2,5}([:/].*)?\.?$|^[A-Z\d]+(_[A-Z\d]+)+:?$|^#[\da-f]{6}$/.test(value)
  )
    return false;
  return (
    oddRunsIn(value, 6).length > 0 ||
    (value.length >= 8 &&
      /[a-z]/i.test(value) &&
      /\d/.test(value) &&
      /\w[!#%&*@^~?+]|^[a-z]+([-_][a-z]+)*[-_]\d{2,}([-_]\w+)*$/i.test(value))
  );
}

export function unquoted(word: string): string {
  return word.replace(/^["']|["']$|\\$/g, '');
}

/** Stricter, for a word that nothing else points to: it mixes kinds of characters as a password policy demands. */
export function isMadeLikePassword(word: string): boolean {
  const ownDigits = word.replace(/[A-Z]*[a-z]*\d+[a-z]?(\d+(?![a-z]))?/g, (part) =>
    TERM.test(part) && !/^\d/.test(part) ? '' : part,
  );
  if (
    !/\d/.test(ownDigits) ||
    !/[a-z]{3}/i.test(word) ||
    /^[-+.#$%@&*]|\d\.\d|^(s3|ec2|k8s)\D*$|\.[a-z]|[$%]\w*$/i.test(word)
  )
    return false;
  const isMixed = /[A-Z]/.test(word) && /[a-z]{2}/.test(word) && (word.match(/[A-Z][a-z]/g) ?? []).length <= 3;
  return (isMixed || /[a-z][!#&*@^]/i.test(word) || /^[a-z]{5,}\d{3,4}!?$/.test(word)) && !isHarmless(word);
}
