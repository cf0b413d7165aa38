import { useState, type ChangeEvent, type FormEvent, type KeyboardEvent } from 'react';
import { EFFORTS } from '../../../src/protocol/conversation';
import { FAILURE_CLASSES, type SubTaskEdit } from '../../../src/protocol/plan';
import { plannedSubTasks } from '../../../src/protocol/select';
import type { RunState, SubTask } from '../../../src/protocol/state';
import { Button, Notice } from '../../shared/controls';
import { request, useAnswer, useSubmit } from '../host';
import { ON_FAILURE } from './brief';

interface Props {
  run: RunState;
  plan: string;
  /** Without one, the form adds a sub-task. */
  subTask?: SubTask;
  /** With the sub-task's id if it was saved. */
  onDone(this: void, id?: string): void;
}

const draftOf = (subTask?: SubTask) => ({
  id: subTask?.id ?? '',
  description: subTask?.description ?? '',
  specialist: subTask?.specialist ?? 'coder',
  model: subTask?.model ?? '',
  effort: subTask?.effort ?? '',
  onFailure: subTask?.onFailure ?? 'required',
  writes: subTask?.writes?.join('\n') ?? '',
  dependencies: subTask?.dependencies ?? [],
});
type Draft = ReturnType<typeof draftOf>;

/** Only what the user changed. A field that was emptied is named in `cleared`, as a message cannot hold undefined. */
function changesOf(draft: Draft, before: Draft): { edit: SubTaskEdit; cleared: (keyof SubTaskEdit)[] } {
  const writes = draft.writes.split('\n').flatMap((glob) => glob.trim() || []);
  const values: SubTaskEdit = {
    description: draft.description.trim(),
    specialist: draft.specialist,
    model: draft.model.trim() || undefined,
    effort: EFFORTS.find((effort) => effort === draft.effort),
    onFailure: draft.onFailure,
    writes: writes.length ? writes : undefined,
    dependencies: draft.dependencies,
  };
  const changed = EDITABLE.filter((field) => String(draft[field]) !== String(before[field]));
  return {
    edit: Object.fromEntries(changed.map((field) => [field, values[field]])),
    cleared: changed.filter((field) => values[field] === undefined),
  };
}

const EDITABLE = ['description', 'specialist', 'model', 'effort', 'onFailure', 'writes', 'dependencies'] as const;

export function SubTaskForm({ run, plan, subTask, onDone }: Props) {
  const [before] = useState(() => draftOf(subTask));
  const [draft, setDraft] = useState(before);
  const { busy, error, submit } = useSubmit();
  const { value: specialists = [] } = useAnswer(() => request({ type: 'specialists' }), run.id);
  const names = new Set([...specialists.map(({ name }) => name), draft.specialist]);
  const siblings = plannedSubTasks(run).filter(({ parent }) => parent === subTask?.parent);
  const candidates = new Set([...siblings.map(({ id, group }) => group ?? id), ...before.dependencies]);
  candidates.delete(subTask?.group ?? before.id);

  const bind = (field: Exclude<keyof Draft, 'dependencies'>) => ({
    value: draft[field],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>) =>
      setDraft({ ...draft, [field]: target.value }),
  });
  function toggleDependency(id: string, needed: boolean): void {
    const others = draft.dependencies.filter((other) => other !== id);
    setDraft({ ...draft, dependencies: needed ? [...others, id] : others });
  }

  function save(event: FormEvent): void {
    event.preventDefault();
    const { edit, cleared } = changesOf(draft, before);
    const id = draft.id.trim();
    const added = { id, specialist: draft.specialist, description: draft.description, ...edit };
    submit(async () => {
      if (!subTask) await request({ type: 'addSubTask', plan, subTask: added });
      else if (Object.keys(edit).length) await request({ type: 'editSubTask', subTask: id, edit, cleared });
      onDone(id);
    });
  }

  function onKeyDown({ key, ctrlKey, metaKey, currentTarget }: KeyboardEvent<HTMLFormElement>): void {
    if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.requestSubmit();
    if (key === 'Escape' && draft === before) onDone();
  }

  const title = subTask ? `Edit ${subTask.id}` : 'Add a sub-task';
  return (
    <form className="pane sub-task-form" aria-label={title} onSubmit={save} onKeyDown={onKeyDown}>
      <div className="scroll stack detail-body">
        <h2>{title}</h2>
        {!subTask && (
          <label>
            Id
            <input required autoFocus spellCheck={false} placeholder="update-docs" {...bind('id')} />
          </label>
        )}
        <label>
          Brief
          <textarea
            required
            autoFocus={Boolean(subTask)}
            className="brief-input"
            placeholder="The specialist sees this, and none of the conversation."
            {...bind('description')}
          />
        </label>
        <div className="form-columns">
          <label>
            Specialist
            <select {...bind('specialist')}>
              {[...names].map((name) => (
                <option key={name} title={specialists.find((agent) => agent.name === name)?.description}>
                  {name}
                </option>
              ))}
            </select>
          </label>
          <label>
            Model
            <input
              spellCheck={false}
              placeholder="Default"
              title="An alias such as sonnet, an id, or provider/id"
              {...bind('model')}
            />
          </label>
          <label>
            Effort
            <select {...bind('effort')}>
              <option value="">Default</option>
              {EFFORTS.map((effort) => (
                <option key={effort}>{effort}</option>
              ))}
            </select>
          </label>
        </div>
        <label>
          If it fails
          <select {...bind('onFailure')}>
            {FAILURE_CLASSES.map((name) => (
              <option key={name} value={name}>
                {ON_FAILURE[name]}
              </option>
            ))}
          </select>
        </label>
        <label>
          Files that it owns, one glob a line
          <textarea spellCheck={false} placeholder="Whatever the specialist may write" {...bind('writes')} />
        </label>
        {candidates.size > 0 && (
          <fieldset>
            <legend>Starts after</legend>
            {[...candidates].map((id) => (
              <label key={id} className="row">
                <input
                  type="checkbox"
                  checked={draft.dependencies.includes(id)}
                  onChange={({ target }) => toggleDependency(id, target.checked)}
                />
                <span className="ellipsis">{id}</span>
              </label>
            ))}
          </fieldset>
        )}
      </div>
      <div className="stack form-foot">
        <div role="alert">{error && <Notice severity="error">{error}</Notice>}</div>
        <div className="row">
          <Button kind="primary" type="submit" disabled={busy}>
            {subTask ? 'Save' : 'Add'}
          </Button>
          <Button onClick={() => onDone()}>Cancel</Button>
        </div>
      </div>
    </form>
  );
}
