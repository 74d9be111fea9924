import type { JsonObject } from '../contract/json.ts';

/**
 * One of client-node's models as JSON carries it: a date is text, and a field of any shape is a map. Import models with
 * `import type`, since loading that package would slow every cold start.
 */
export type Wire<Model> = 0 extends 1 & Model
  ? JsonObject
  : Model extends Date
    ? string
    : Model extends object
      ? { [Field in keyof Model]: Wire<Model[Field]> }
      : Model;
