import * as z from 'zod';
import { fileSchema, type Names } from './schema';
import type { Path } from './source-file';

/** The part of JSON Schema that ours uses. */
export interface Shape {
  type?: string | string[];
  description?: string;
  default?: unknown;
  names?: Names;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Shape[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  additionalProperties?: Shape | false;
}

let root: Shape | undefined;

export const fileShape = (): Shape => (root ??= z.toJSONSchema(fileSchema, { target: 'draft-7' }) as Shape);

/** The forms that a value may take. */
export const formsOf = (shape: Shape | undefined): Shape[] => shape?.anyOf?.flatMap(formsOf) ?? (shape ? [shape] : []);

export const fieldsOf = (shape: Shape | undefined): Record<string, Shape> =>
  formsOf(shape).find((form) => form.properties)?.properties ?? {};

/** The shape of each item of a list, or of each entry of a map of names. */
export const memberOf = (shape: Shape | undefined): Shape | undefined =>
  formsOf(shape)
    .map((form) => form.items ?? (form.additionalProperties || undefined))
    .find(Boolean);

/** The values that a field can have, where they are few. */
export const choicesOf = (shape: Shape | undefined): string[] =>
  formsOf(shape)
    .flatMap((form) => form.enum ?? (form.type === 'boolean' ? [true, false] : form.const ? [form.const] : []))
    .map(String);

export function shapeAt(path: Path): Shape | undefined {
  let shape: Shape | undefined = fileShape();
  for (const step of path) {
    const fields = fieldsOf(shape);
    shape = Object.hasOwn(fields, step) ? fields[step] : memberOf(shape);
  }
  return shape;
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
};

/** What a value must be, in words. */
export function kindOf(shape: Shape | undefined): string {
  const words = formsOf(shape).flatMap((form) => {
    const values = form.enum ?? (form.const ? [form.const] : undefined);
    return (
      values?.map((value) => `\`${String(value)}\``) ?? [form.type ?? []].flat().map((type) => TYPE_WORDS[type] ?? type)
    );
  });
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(new Set(words));
}
