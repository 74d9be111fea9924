// Building blocks of the property schemas. CloudFormation sends every scalar as a string.
import * as z from 'zod/mini';
import { isJsonObject, type JsonObject } from './json.ts';
import type { TypeName } from './routing.ts';
import { ANY_REFERENCE } from './secret-reference.ts';

export type Shape = Record<string, z.ZodMiniType>;
export type PropertiesOf<C extends { properties: Shape }> = z.output<z.ZodMiniObject<C['properties']>>;

/** The one definition of a resource type: validation, JSON schemas and the reference are all made from it. */
export interface Contract<S extends Shape = Shape> {
  /** The first is the name we document; the rest are aliases. */
  types: [TypeName, ...TypeName[]];
  summary: string;
  properties: S;
  /** Rules that span properties. Each returns what is wrong, if anything. */
  rules?: Rule<z.output<z.ZodMiniObject<S>>>[];
  /** Properties that we recognise and refuse, with what to do instead. */
  refused?: Record<string, string>;
  /** For each property, what other tools call it. A template that uses such a name is told ours. */
  otherNames?: Record<string, string[]>;
  ref: string;
  attributes: Record<string, string>;
}

// A method type, so that a contract of a narrow shape is still a Contract.
type Rule<P> = { check(properties: P): string | undefined }['check'];

export function defineContract<S extends Shape>(contract: Contract<S>): Contract<S> {
  return contract;
}

export function required<T extends z.ZodMiniType>(schema: T, description: string): T {
  return schema.check(z.describe(description));
}

export function optional<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return required(z.optional(schema), description);
}

export function withDefault<T extends z.ZodMiniType>(
  schema: T,
  value: z.core.util.NoUndefined<z.output<T>>,
  description: string,
): z.ZodMiniDefault<T> {
  return required(z._default(schema, value), description);
}

export const text = z.string('must be text');

export function matching(pattern: RegExp, what: string): z.ZodMiniString<string> {
  return z.string(`must be ${what}`).check(z.regex(pattern, `must be ${what}`));
}

export function oneOf<const T extends readonly string[]>(values: T): z.ZodMiniEnum<z.core.util.ToEnum<T[number]>> {
  return z.enum(values, `must be one of ${values.join(', ')}`);
}

export function listOf<T extends z.ZodMiniType>(item: T): z.ZodMiniArray<T> {
  return z.array(item, 'must be a list');
}

export const flag = z.pipe(
  z.union([z.boolean(), matching(/^([Tt]rue|TRUE|[Ff]alse|FALSE)$/, 'true or false')], 'must be true or false'),
  z.transform((value) => String(value).toLowerCase() === 'true'),
);

const ABOVE_ZERO = 'a number above 0';
export const positiveNumber = z
  .pipe(
    z.union([z.number(), matching(/^(\d+\.?\d*|\.\d+)$/, ABOVE_ZERO)], `must be ${ABOVE_ZERO}`),
    z.transform(Number),
  )
  .check(z.refine((value) => value > 0, `must be ${ABOVE_ZERO}`));

/** Passed through untouched: zod's records would copy it, and drop a key named `__proto__`. */
export const anyMap = z.custom<JsonObject>(isJsonObject, 'must be a map').check(z.meta({ type: 'object' }));

export const namespaceName = matching(
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  'a namespace name: at most 63 lower-case letters, digits and dashes',
);

/** A URL with one of `schemes`, or a reference that stands for one. */
export function urlOrReference(schemes: string, what: string): z.ZodMiniString<string> {
  return matching(new RegExp(`^((${schemes}):\\/\\/.|${ANY_REFERENCE.source})`), what);
}

export const fileUrl = urlOrReference('s3|https?', 'an s3://, https:// or http:// URL');

export const s3Url = matching(/^s3:\/\/[^/]+\/./, 'an s3://bucket/key URL');

export const bucketName = matching(/^[\w.-]{1,255}$/, "a bucket's name");
