// What the checks say ahead of time, and the runner when it happens.
import { didYouMean } from './suggest.ts';

export function noSuchAttribute(logicalId: string, attribute: string, names: string[]): string {
  const hint = didYouMean(attribute, names) || `. It has ${names.slice(0, 20).join(', ') || 'none'}`;
  return `${logicalId} has no attribute ${attribute}${hint}`;
}

export function noEchoInOutput(output: string, logicalId: string, attribute: string): string {
  return (
    `the output ${output} holds ${logicalId}.${attribute}, which is NoEcho. ` +
    'CloudFormation may show it to whoever can describe the stack. Pass the name of the Secret instead'
  );
}
