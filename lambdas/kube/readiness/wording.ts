// Operators share no schema for their status, but they share a vocabulary.

/** What a phase, a reason or the type of a condition says. `busy` is work under way. */
export type Tone = 'bad' | 'busy' | 'good';

const anyOf = (words: string): RegExp => new RegExp(`^(${words.trim().split(/\s+/).join('|')})$`);

const BAD = anyOf(`
  fail(s|ed|ing|ures?)? err(ors?|ored)? exception fatal invalid degraded unhealthy unavailable unready unreachable
  unsuccessful unschedulable rejected denied aborted cancell?ed conflict(ed)? fallback broken crash(ed|ing)? stuck
  stalled blocked faulted timeout timed exceeded expired offline disconnected lost red`);
const BUSY = anyOf(`
  new init pending queued waiting unknown submitted requested scheduling progress(ing)? inprogress reconciling processing
  creating initiali[sz]ing starting restarting provisioning deploying installing building preparing configuring setting
  applying bootstrapping launching loading issuing binding connecting validating verifying syncing updating upgrading
  modifying migrating rolling scaling resizing restoring recovering retrying resuming promoting finali[sz]ing
  stopping deleting terminating`);
const GOOD = anyOf(`
  ready available healthy synced synchroni[sz]ed reconciled succeeded success(ful)? complete(d)? finished done valid
  validated accepted admitted programmed resolved established installed deployed applied provisioned configured
  initiali[sz]ed compliant uptodate`);
const NEGATION = anyOf('no not non');

/** Reads `UpdateFailed`, `DEPLOYED_NOT_READY` and `Cluster in healthy state` alike. Undefined for words it does not know. */
export function toneOf(text: string): Tone | undefined {
  const words = text
    .replace(/up.?to.?date/gi, ' uptodate ')
    .replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4')
    .toLowerCase()
    .split(/[^a-z]+/);
  const tones = words.map((word, index): Tone | undefined => {
    const isNegated = NEGATION.test(words[index - 1] ?? '');
    if (BAD.test(word)) return isNegated ? 'good' : 'bad';
    if (GOOD.test(word)) return isNegated ? 'bad' : 'good';
    return BUSY.test(word) && !isNegated ? 'busy' : undefined;
  });
  return (['bad', 'busy', 'good'] as const).find((tone) => tones.includes(tone));
}

/** Conditions that speak for the whole object, as against one step or one part of it. */
export const SUMMARY_CONDITION =
  /^(Ready|Available|Healthy|Synced|Reconciled|Succeeded|Successful|Valid|Accepted|Programmed|ResolvedRefs|Established)$/;
