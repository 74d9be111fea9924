// Short flags that take a password. `-p` is a port or a switch elsewhere, so each counts only after its program.

/** A program, and what comes before the password in its arguments. */
const FLAGS: [program: RegExp, flag: RegExp][] = [
  [/mysql(?:admin|dump|pump|check|import|show|binlog|sh)?|mariadb(?:-[a-z]+)?/, /-p/],
  [/(?:redis|valkey|keydb)-(?:cli|benchmark)/, /-a +/],
  [/curl/, /(?:-[fikLsSv]*[uU] *|--(?:proxy-)?user +)["']?[^\s:"']*:/],
  [/mongo(?:sh|dump|restore|export|import)?|cqlsh|sshpass|(?:docker|podman|registry|oc|az) login/, /-p +/],
  [/sqlcmd|bcp|ipmitool|mosquitto_[ps]ub/, /-P +/],
  [/snmp(?:bulk)?(?:get|walk|set|trap)/, /-[cAX] +/],
  [/smbclient|rpcclient/, /-U *["']?[^\s%"']*%/],
  [/sqlplus|(?:exp|imp)dp|rman/, /\w+\//],
  [/mc (?:alias set|config host add)/, /https?:\S+ +\S+ +/],
  [/rabbitmqctl/, /(?:add_user|change_password) +\S+ +/],
  [/ldap(?:search|add|modify|delete|whoami)/, /-w +/],
];
/** Not a folder or a host of the same name. */
const PROGRAM_START = /(?<=^|[\s;&|("'`]|bin\/|\.\/)(?<!(?:-h|--host|--name) )/;
const ARGUMENTS = /(?=\s)(?:"[^"\n]{0,500}"|'[^'\n]{0,500}'|\\\r?\n|[^\n;|&"']){0,500}?(?<=\s)/;
const LEADS = FLAGS.map(
  ([program, flag]) =>
    new RegExp(`${PROGRAM_START.source}(?:${program.source})${ARGUMENTS.source}["']?${flag.source}`, 'g'),
);
const SHELL_WORD = /^(?:\$\{[^{}\n]*\}|\{\{.*?\}\}|[^\s;&|"'`<>)])*/;
const LONGEST = 500;

type Range = [start: number, end: number];

/** In a script or a command line. */
export function passwordsInScript(text: string): Range[] {
  return leadsIn(text).flatMap(({ 0: lead, index }): Range[] => {
    const opens = /["']/.test(text.charAt(index + lead.length));
    const start = index + lead.length + Number(opens);
    const rest = text.slice(start, start + LONGEST);
    const quote = /(["'])[^\s"']*$/.exec(text.slice(index, start))?.[1];
    const password = (quote ? rest.split(quote)[0] : SHELL_WORD.exec(rest)?.[0]) ?? '';
    // The output of another command is not in the text.
    return /^(\$\(|`)/.test(password) ? [] : [[start, start + password.length]];
  });
}

/** In one item of a list of arguments. No shell reads it, so the password runs to its end. */
export function passwordsInArgument(argument: string, earlier: string[]): Range[] {
  const before = `${earlier.map((word) => word.replace(/[\s;&|"']/g, '_')).join(' ')} `;
  const starts = leadsIn(before + argument).flatMap(({ 0: lead, index }) =>
    index < before.length ? index + lead.length - before.length : [],
  );
  return starts.filter((start) => start >= 0).map((start) => [start, argument.length]);
}

function leadsIn(text: string): RegExpExecArray[] {
  return LEADS.flatMap((lead) => [...text.matchAll(lead)]);
}
