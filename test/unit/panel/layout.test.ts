import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { SubTaskSpec } from '../../../src/protocol/plan';
import type { SubTask } from '../../../src/protocol/state';
import { layOut, neighbour, type GraphNode } from '../../../webview-ui/panel/graph/layout';
import './browser';
import { spec } from './recording';

const lay = (specs: SubTaskSpec[], open = true, arrivals = new Map<string, number>()) =>
  layOut(specs as SubTask[], { arrivals, isOpen: (_id, isGroup) => open || !isGroup });
const places = (specs: SubTaskSpec[], open?: boolean, arrivals?: Map<string, number>) =>
  lay(specs, open, arrivals).nodes.map(({ id, column, row }) => `${id} ${column},${row}`);

const diamond = [
  spec('top'),
  spec('left', { dependencies: ['top'] }),
  spec('right', { dependencies: ['top'] }),
  spec('end', { dependencies: ['left', 'right'] }),
];

/** Each sub-task may depend on earlier siblings and, with `nested`, stand inside an earlier sub-task. */
const plans = (nested: boolean) =>
  fc.array(fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), fc.nat()), { maxLength: 25, size: 'max' }).map((entries) => {
    const specs: SubTaskSpec[] = [];
    for (const [picks, host] of entries) {
      const parent = nested && host % 2 ? specs[host % specs.length]?.id : undefined;
      const siblings = specs.filter((other) => other.parent === parent);
      const dependencies = picks.flatMap((pick) => siblings[pick % siblings.length]?.id ?? []);
      specs.push(spec(`t${specs.length}`, { parent, dependencies }));
    }
    return specs;
  });

describe('the layout of the plan graph', () => {
  it('puts what can run at once in one column', () => {
    assert.deepEqual(places(diamond), ['top 0,0', 'left 1,0', 'right 1,1', 'end 2,0']);
  });

  it('moves no sub-task as more stream in', () => {
    fc.assert(
      fc.property(plans(false), (specs) => {
        const final = places(specs);
        specs.forEach((_, count) => assert.deepEqual(places(specs.slice(0, count)), final.slice(0, count)));
      }),
      { seed: 1 },
    );
  });

  it('draws edges forwards, children inside their parents, and nothing on top of anything else', () => {
    const holds = (outer: GraphNode, node?: GraphNode): boolean =>
      !!node && (node === outer || holds(outer, node.within));
    const covers = (a: GraphNode, b: GraphNode) =>
      a.column < b.column + b.columns &&
      b.column < a.column + a.columns &&
      a.row < b.row + b.rows &&
      b.row < a.row + a.rows;
    fc.assert(
      fc.property(plans(true), (specs) => {
        const { nodes, edges } = lay(specs);
        assert.equal(nodes.length, specs.length);
        for (const { from, to } of edges) assert.ok(from.column + from.columns <= to.column);
        for (const a of nodes) for (const b of nodes) assert.equal(covers(a, b), holds(a, b) || holds(b, a));
      }),
      { seed: 1 },
    );
  });

  it('folds a group to one node, in the place of the sub-task that stood in for it', () => {
    const arrivals = new Map<string, number>();
    const after = spec('after', { dependencies: ['each'] });
    const before = places([spec('each'), spec('other'), after], false, arrivals);
    const items = [1, 2, 3].map((n) => spec(`each#${n}`, { group: 'each' }));
    assert.deepEqual(places([spec('other'), after, ...items], false, arrivals), before);
    assert.equal(lay(items, false).nodes[0]!.members.length, 3);
  });

  it('leaves a group in its place when it is unfolded', () => {
    const items = [1, 2].map((n) => spec(`each#${n}`, { group: 'each', dependencies: ['top'] }));
    const specs = [
      spec('top'),
      spec('team'),
      spec('team/a', { parent: 'team' }),
      ...items,
      spec('late', { dependencies: ['team'] }),
    ];
    assert.deepEqual(places(specs, false), ['top 0,0', 'team 0,1', 'team/a 0,2', 'each 1,0', 'late 1,1']);
    assert.deepEqual(places(specs, true), [
      'top 0,0',
      'team 0,3',
      'team/a 0,4',
      'each 1,0',
      'each#1 1,1',
      'each#2 1,2',
      'late 1,3',
    ]);
  });

  it('draws a plan that is not valid yet', () => {
    const cycle = [spec('a', { dependencies: ['b', 'missing'] }), spec('b', { dependencies: ['a', 'b'] })];
    assert.equal(lay(cycle).nodes.length, 2);
  });

  it('is walked with the arrow keys', () => {
    const layout = lay(diamond);
    let node = layout.nodes[0]!;
    const walk = ['ArrowRight', 'ArrowDown', 'ArrowRight', 'ArrowLeft', 'Home'].map(
      (key) => (node = neighbour(layout, node, key)!).id,
    );
    assert.deepEqual(walk, ['left', 'right', 'end', 'left', 'top']);
  });
});
