// Parameter values from a file, in the forms that the AWS CLI takes.
import { LineCounter, parseDocument } from 'yaml';
import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { readText } from './files.ts';

const FORMS = '[{"ParameterKey": "Name", "ParameterValue": "x"}], ["Name=x"] or {"Parameters": {"Name": "x"}}';

/** JSON or YAML, with every value as it is written: `1.10` stays `1.10`. No message quotes one, as it may be a secret. */
export function readParameterFile(location: string): Record<string, string> {
  const path = location.replace(/^file:\/\//, '');
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(path), { schema: 'failsafe', prettyErrors: false, lineCounter });
  const [error] = document.errors;
  if (error) {
    const problem = error.code === 'DUPLICATE_KEY' ? 'a key is written twice' : 'not valid JSON or YAML';
    throw new Failure(`${path}:${lineCounter.linePos(error.pos[0]).line}: ${problem}`);
  }
  const content: Json = document.toJS();
  const given = isJsonObject(content) && typeof content.Parameters === 'object' ? content.Parameters : content;
  const refuse = (what: string): never => {
    throw new Failure(`${path}: ${what} is in none of the AWS CLI's forms: ${FORMS}`);
  };
  const pair = (name: Json | undefined, value: Json | undefined, what: string): [string, string][] =>
    typeof name === 'string' && typeof value === 'string' ? [[name, value]] : refuse(what);

  if (isJsonObject(given))
    return Object.fromEntries(Object.entries(given).flatMap(([name, value]) => pair(name, value, name)));
  if (!Array.isArray(given)) return refuse('the file');
  return Object.fromEntries(
    given.flatMap((item, index) => {
      const what = `item ${index + 1}`;
      if (!isJsonObject(item)) {
        const [, name, value] = (typeof item === 'string' && /^([^=]+)=(.*)$/s.exec(item)) || [];
        return pair(name, value, what);
      }
      return /^true$/i.test(String(item.UsePreviousValue)) ? [] : pair(item.ParameterKey, item.ParameterValue, what);
    }),
  );
}
