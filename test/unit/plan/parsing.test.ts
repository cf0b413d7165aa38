import assert from 'node:assert/strict';
import fc from 'fast-check';
import { loadPlan, savePlan } from '../../../src/plan/saved';
import { readPlanStream } from '../../../src/plan/stream';
import { findCycle } from '../../../src/plan/validate';

const seeded = { seed: 20270102, numRuns: 200 };
const words = fc
  .string({ unit: fc.constantFrom('a', ' ', '"', '\\', '}', ']', '{', ':', '#', '\n', 'é', '😀') })
  .map((text) => `x${text}x`);
const entry = fc.record(
  {
    id: fc.constantFrom('a', 'b'),
    specialist: fc.constant('coder'),
    description: words,
    input: fc.record({ sub_tasks: fc.array(words), context: words }),
    for_each: fc.array(words),
  },
  { requiredKeys: ['id', 'specialist', 'description'] },
);
const plans = fc
  .record({ context: words, sub_tasks: fc.array(entry, { minLength: 1, maxLength: 4 }) })
  .map((plan) => JSON.parse(JSON.stringify(plan)));

describe('reading plans', () => {
  it('gives each entry whole, and only after its closing brace, however the stream is cut', () => {
    fc.assert(
      fc.property(plans, fc.integer({ min: 1, max: 9 }), (plan, size) => {
        const json = JSON.stringify(plan);
        const got = { context: '', sub_tasks: [] as unknown[] };
        const items: string[] = [];
        let sent = 0;
        const write = readPlanStream({
          context: (context) => (got.context = context),
          item: (_entry, item) => items.push(item),
          entry(closed) {
            got.sub_tasks.push(closed);
            assert.ok(
              sent >= JSON.stringify({ ...plan, sub_tasks: plan.sub_tasks.slice(0, got.sub_tasks.length) }).length - 2,
            );
          },
        });
        while (sent < json.length) write(json.slice(sent, (sent += size)));
        assert.deepEqual([got, items], [plan, plan.sub_tasks.flatMap(({ for_each = [] }) => for_each)]);
      }),
      seeded,
    );
  });

  it('passes over what is not a plan', () => {
    fc.assert(
      fc.property(fc.array(fc.oneof(fc.json(), fc.string(), fc.constant('{"sub_tasks":['))), (pieces) => {
        const write = readPlanStream({ context() {}, item: () => assert.fail(), entry: () => assert.fail() });
        pieces.forEach(write);
      }),
      seeded,
    );
  });

  it('reads back a saved plan, also with CRLF and a BOM', () => {
    fc.assert(
      fc.property(plans, (plan) => {
        assert.deepEqual(loadPlan(savePlan(plan), {}), plan);
        assert.deepEqual(loadPlan(`\uFEFF${savePlan(plan).replaceAll('\n', '\r\n')}`, {}), plan);
      }),
      { ...seeded, numRuns: 50 },
    );
  });

  it('names what is wrong with a saved plan', () => {
    const valid = 'sub_tasks: [{ id: a, specialist: coder, description: "{{x}} {{other}}" }]\ninputs: { x: 1 }\n';
    assert.equal(loadPlan(valid, {}).sub_tasks[0].description, '1 {{other}}');
    assert.throws(() => loadPlan(valid, { y: '' }), /no input "y". Its inputs are: x/);
    assert.throws(() => loadPlan(`version: 2\n${valid}`, {}), /version 1/);
    assert.throws(() => loadPlan('sub_tasks: [', {}), /not valid YAML/);
    assert.throws(() => loadPlan('sub_tasks: [{ id: a }]', {}), /specialist/);
  });

  it('finds a real cycle exactly when there is one', () => {
    const graphs = fc.array(fc.array(fc.nat(6), { maxLength: 2 }), { maxLength: 7 });
    fc.assert(
      fc.property(graphs, (edges) => {
        const nodes = edges.map((to, id) => ({ id: `${id}`, dependencies: to.map(String) }));
        let left = nodes;
        for (const _ of nodes)
          left = left.filter(({ dependencies }, _n, all) => all.some(({ id }) => dependencies.includes(id)));
        const cycle = findCycle(nodes);
        assert.equal(!!cycle, left.length > 0);
        cycle?.slice(1).forEach((id, step) => assert.ok(nodes[Number(cycle[step])].dependencies.includes(id)));
      }),
      seeded,
    );
  });
});
