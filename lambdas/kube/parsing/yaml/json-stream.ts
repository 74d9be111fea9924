import { type Json, parseJson } from '../../../contract/json.ts';
import { LIMITS } from '../../../contract/limits.ts';
import { countLines, nestedTooDeep } from './cursor.ts';
import type { Room } from './room.ts';

interface JsonValue {
  value: Json;
  line: number;
  /** What follows the value. */
  rest: { text: string; line: number };
}

/** The JSON objects, or the array, that a stream starts with. Whatever is not strict JSON is left to the YAML reader. */
export function* leadingJsonValues(stream: string, room: Room): Generator<JsonValue> {
  let rest = { text: stream, line: 1 };
  for (;;) {
    const start = rest.text.search(/[^ \t\r\n]/);
    if (rest.text[start] !== '{' && rest.text[start] !== '[') return;
    const line = rest.line + countLines(rest.text.slice(0, start));
    const { end, values } = measureBrackets(rest.text, start, line);
    room.takeValues(values, line);
    const json = rest.text.slice(start, end);
    const value = parseOrNothing(json);
    if (value === undefined) return room.returnValues(values); // the YAML reader counts them again
    rest = { text: rest.text.slice(start + json.length).replace(/^[ \t]+/, ''), line: line + countLines(json) };
    yield { value, line, rest };
  }
}

function parseOrNothing(json: string): Json | undefined {
  // The command also runs on Node 20, whose JSON.parse can only round a large integer. The YAML reader keeps it.
  if (!('rawJSON' in JSON) && /[:,[]\s*-?\d{16,19}\s*[,\]}]/.test(json)) return undefined;
  try {
    return parseJson(json);
  } catch {
    return undefined;
  }
}

/** Where the bracket at `start` closes, and how many values it holds. Nesting is checked here, before anything recurses. */
function measureBrackets(text: string, start: number, line: number): { end: number; values: number } {
  let depth = 0;
  let values = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (inString) at += char === '\\' ? 1 : 0;
    else if (char === "'" || char === '#') break;
    else if (char === ',') values++;
    else if (char === '{' || char === '[') {
      depth++;
      if (text[at + 1] !== '}' && text[at + 1] !== ']') values++;
    } else if ((char === '}' || char === ']') && --depth === 0) return { end: at + 1, values };
    if (depth > LIMITS.nesting) throw nestedTooDeep(line + countLines(text.slice(start, at)));
  }
  return { end: start, values: 0 };
}
