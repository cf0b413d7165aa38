import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../.scripts/programs';

describe('the bundle', () => {
  it('gives a CommonJS package that loads lazily its named exports, as Node does', () => {
    const dist = join(checkout, 'dist');
    const chunks = readdirSync(dist).filter((file) => file.endsWith('.js'));
    assert.ok(chunks.length > 5);
    const onlyDefault = /export default [\w$]+\(\);\s*(\/\*[^]*)?$/;
    assert.deepEqual(
      chunks.filter((file) => onlyDefault.test(readFileSync(join(dist, file), 'utf8'))),
      [],
    );
  });
});
