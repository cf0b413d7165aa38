import { useEffect, useState } from 'react';
import type { Focus, PanelTab } from '../../src/protocol/panel-view';
import { plannedSubTasks } from '../../src/protocol/select';
import type { RunState } from '../../src/protocol/state';
import { savedValue } from '../shared/channel';
import { Button, Placeholder } from '../shared/controls';
import { useRun } from '../shared/store';
import { Banners } from './banners';
import { Detail } from './detail/detail';
import { SubTaskForm } from './detail/sub-task-form';
import { Graph } from './graph/graph';
import { Header, Tabs } from './header';
import { act, on } from './host';
import { Journal } from './inspector/journal';
import { TimelineView } from './inspector/timeline';
import { useOverlaps } from './overlaps';
import './panel.css';
import { Split } from './split';

/** Where the user is in a run. Until there is a focus, the panel chooses one. */
interface Place {
  run: string;
  tab: PanelTab;
  focus?: Focus;
}

const savedPlace = savedValue<Place>('place');

export function Panel() {
  const { loaded, run } = useRun();
  const [place, setPlace] = useState(savedPlace.get);
  useEffect(() => savedPlace.set(place), [place]);
  useEffect(
    () =>
      on('reveal', ({ run: id, tab, focus }) =>
        setPlace((old) => ({ run: id, tab, focus: focus ?? (old?.run === id ? old.focus : undefined) })),
      ),
    [],
  );

  if (!loaded) return <Placeholder icon="loading" title="Loading the run" />;
  if (!run)
    return (
      <Placeholder icon="type-hierarchy-sub" title="No run to show">
        <p>Start a task, and its plan and every subagent’s work appear here.</p>
        <Button kind="primary" onClick={() => act('coordinateTask')}>
          Coordinate task
        </Button>
      </Placeholder>
    );

  const here: Place = place?.run === run.id ? place : { run: run.id, tab: 'graph' };
  if (!here.focus && run.status === 'running') {
    const first = plannedSubTasks(run).find(({ status }) => status === 'running');
    if (first) setPlace({ ...here, focus: { subTask: first.id } });
  }
  return <RunView key={run.id} run={run} place={here} go={(change) => setPlace({ ...here, ...change })} />;
}

function RunView({ run, place, go }: { run: RunState; place: Place; go(this: void, change: Partial<Place>): void }) {
  /** The plan that a new sub-task is being written for. */
  const [addingTo, setAddingTo] = useState<string>();
  const overlaps = useOverlaps(run);
  const { tab, focus = {} } = place;
  const wanted = focus.subTask ?? run.attempts.get(focus.attempt ?? '')?.subTask;
  const selected = plannedSubTasks(run).some(({ id, group }) => id === wanted || group === wanted) ? wanted : undefined;

  function show(next: Focus): void {
    setAddingTo(undefined);
    go({ focus: next });
  }

  const overview = {
    graph: () => <Graph run={run} selected={selected} overlaps={overlaps} show={show} onAdd={setAddingTo} />,
    timeline: () => <TimelineView run={run} selected={selected} show={show} />,
    journal: () => <Journal run={run} show={show} />,
  }[tab]();

  return (
    <main className="panel">
      <Header run={run} />
      <Banners run={run} />
      <Split>
        <div className="pane">
          <Tabs tab={tab} onChange={(next) => go({ tab: next })} />
          <div className="pane" role="tabpanel" id="overview" aria-labelledby={`tab-${tab}`}>
            {overview}
          </div>
        </div>
        <section className="pane" aria-label="Details">
          {addingTo === undefined ? (
            <Detail run={run} selected={selected} focus={focus} overlaps={overlaps} show={show} />
          ) : (
            <SubTaskForm run={run} plan={addingTo} onDone={(id) => show(id ? { subTask: id } : focus)} />
          )}
        </section>
      </Split>
    </main>
  );
}
