// Does this name mean a credential? Every part of cfn-kube asks here.

const PASSWORD_WORD =
  /passw(or)?ds?\b|pass ?(phrase|code)|(?<!by|com|sur|tres|over|under|multi|single|low|high|band|first|second)pass\b|pwd?\b|\bpsk\b|passwort|kennwort|wachtwoord|contrase|\bsenha\b|mot de passe|\bmdp\b/;
const OTHER_WORD =
  /(secret|token|credential)s?\b|authtok\b|secure string$|\b(creds?|salt|pepper|authorization)\b|(erlang|release|node|cluster|set) ?cookie|(\b|master|proxy|basic)auth$|community( string)?$|\bclear ?text$|(api|access|private|priv|secret|licen[cs]e|encryption|signing|master|app|application|client|consumer|auth|shared|account|service|routing|integration|subscription|session|hmac|unseal|write|deploy|admin|tls|ssh) ?keys?\b|\b(jks|p 12|pfx|keystore|keytab|userlist|netrc)$/;
/** A name that ends in one of these is about a credential, and holds none. */
const DESCRIBING_WORD =
  /(name|file|path|dir|url|uri)s?$|\b(namespace|ref|reference|endpoint|host|server|address|ip|port|arn|type|kind|mode|method|scheme|strategy|format|pattern|regex|header|field|column|attribute|attr|claim|param|parameter|prefix|suffix|length|size|ttl|age|timeout|expiry|expires?|expiration|lifetime|lifespan|validity|duration|interval|period|second|minute|hour|day|enabled?|disabled?|required|policy|provider|class|store|storage|cache|manager|handler|encoder|plugin|driver|command|cmd|query|location|directory|folder|issuer|audience|scope|version|algorithm|encryption|authentication|region|role|user|group|template|selector|annotation|label|description|visibility|hash|checksum|limit|count|total|error|mount|volume|engine|backend|source|env|var)s?$/;
const NAMES_SOMETHING_ELSE =
  /\b(existing|checksum|pull secrets?|max|min|num|per)\b|(password( secret)?|token) key$|\b(pub|public|alg)$|\b(proxy|fastcgi|uwsgi|scgi|grpc|memcached) pass$|(?<!key) id$/;
/** These end like a description, but say whose password it is, or are the password of a Vault AppRole. */
const CREDENTIAL_ALL_THE_SAME = /passw(or)?d\b.* (user|hash|(key|trust) store)$|\b(vault|approle|role)\b.* secret id$/;
const SOMETIMES =
  /keys?$|\b(auth|authenticate|login|logon|bearer|cookie|pin|otp|totp|seed|nonce|sig|signature|hmac|licen[cs]e|encrypt|secret id|identified)\b/;
const PUBLIC_NAME =
  /(\b(d|\w*id|sha|md|digest|hash|checksum|sum|commit|blob|tree|archive|revision|rev|ref|version|etag|tag|image|build|fingerprint|thumbprint|serial|integrity|zone|arn|name|datasource|cert|certificate|crt|ca|bundle|pub|public|site|ssh rsa|ssh ed|nistp|base)s?( key| data)?( \d+)?)$/;

/** `dbPassword`, `DB_PASSWORD` and `db-password` all give `db password`. */
export function wordsOf(name: string): string {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).join(' ').toLowerCase();
}

/** Whatever stands under such a name is a credential: `DB_PASSWORD` and `apiKey`, but not `PASSWORD_FILE`. */
export function isCredentialName(name: string): boolean {
  const words = wordsOf(name);
  if (CREDENTIAL_ALL_THE_SAME.test(words)) return true;
  return (PASSWORD_WORD.test(words) || OTHER_WORD.test(words)) && !isDescription(words);
}

/** Unlike "secret" and "token", a word for a password has no other use. */
export function isPasswordName(name: string): boolean {
  return PASSWORD_WORD.test(wordsOf(name).replace(/^(pass|pwd)$/, '')) && isCredentialName(name);
}

/** Also the names that only sometimes hold one, such as `key` or `sig`. There the value's looks decide. */
export function mayNameCredential(name: string): boolean {
  const words = wordsOf(name);
  return isCredentialName(name) || (SOMETIMES.test(words) && (words.endsWith('secret id') || !isDescription(words)));
}

/** Whether a name says where a thing is or what it is called, as `secretName` and `existingSecret` do. */
export function isDescriptiveName(name: string): boolean {
  return isDescription(wordsOf(name)) && !isCredentialName(name);
}

/** What stands under such a name may be generated, but is meant to be seen: an id, a digest, a certificate. */
export function isPublicName(name: string): boolean {
  return PUBLIC_NAME.test(wordsOf(name)) && !/passw(or)?d.?hash\W*$/i.test(name);
}

function isDescription(words: string): boolean {
  return DESCRIBING_WORD.test(words) || NAMES_SOMETHING_ELSE.test(words);
}
