import { Button, Placeholder } from '../shared/controls';
import { mount } from '../shared/mount';
import { useRun } from '../shared/store';
import { runCommand, useLatest } from './channel';
import { Composer } from './composer';
import { Conversation, SubTaskConversation } from './conversation';
import { Queue } from './queue';
import { NextStep, RunBar } from './run-bar';
import { Welcome } from './welcome';
import './task.css';

function TaskView() {
  const { loaded, run } = useRun();
  const place = useLatest('place')?.place;
  const composition = useLatest('composition')?.composition ?? { attachments: [] };
  const subTask = run?.subTasks.get(composition.subTask ?? '');

  if (place === 'noFolder') {
    return (
      <Placeholder icon="folder-opened" title="No folder is open">
        <p>Open the folder that Baton should work on.</p>
        <Button kind="primary" onClick={() => runCommand('vscode.openFolder')}>
          Open Folder
        </Button>
        <Button onClick={() => runCommand('baton.runDemo')}>Play the scripted demo</Button>
      </Placeholder>
    );
  }

  function body() {
    if (!loaded || !place) return <Placeholder icon="loading" title="Loading" />;
    if (!run) return <Welcome agent={composition.agent} sample={place === 'sample'} />;
    if (subTask) return <SubTaskConversation key={`${run.id} ${subTask.id}`} run={run} subTask={subTask} />;
    return <Conversation key={run.id} run={run} />;
  }

  return (
    <main className="task-view">
      {run && <RunBar run={run} />}
      <div className="task-body">{body()}</div>
      <div className="dock stack">
        {run && <NextStep run={run} />}
        <Queue current={run?.id} />
        <Composer run={run} composition={composition} />
      </div>
    </main>
  );
}

mount(<TaskView />);
