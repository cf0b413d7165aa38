import { useRef, useState, type DragEvent, type KeyboardEvent } from 'react';
import { flushSync } from 'react-dom';
import { MAX_ATTACHMENT_BYTES } from '../../src/protocol/attachments';
import { formatDollars, messageOf } from '../../src/protocol/format';
import { leadAttempts } from '../../src/protocol/select';
import type { RunState } from '../../src/protocol/state';
import type { Composition } from '../../src/protocol/task-view';
import { Button, Icon, IconButton, Notice } from '../shared/controls';
import { request, runCommand, send, useMessage } from './channel';
import { useFileSuggestions } from './suggestions';

const ATTACHMENT_ICONS = {
  file: 'file',
  selection: 'selection',
  problems: 'warning',
  image: 'file-media',
  data: 'json',
};

export function Composer({ run, composition }: { run?: RunState; composition: Composition }) {
  const input = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState('');
  const [caret, setCaret] = useState(0);
  const [sending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const refuse = (error: unknown) => setRefusal(messageOf(error));

  useMessage('text', (message) => setText((typed) => typed || message.text));
  useMessage('focus', ({ on }) => on === 'composer' && input.current?.focus());

  function edit(next: string) {
    setText(next);
    setRefusal(undefined);
    send({ type: 'typed', text: next });
  }

  const suggestions = useFileSuggestions(text, caret, (next, position) => {
    flushSync(() => edit(next));
    input.current?.setSelectionRange(position, position);
    setCaret(position);
  });

  async function submit() {
    if (sending) return;
    setSending(true);
    await request({ type: 'send', text }).finally(() => setSending(false));
    // What was typed while the message was on its way stays.
    const now = input.current?.value ?? '';
    edit(now.startsWith(text) ? now.slice(text.length) : now);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (suggestions.takeKey(event)) event.preventDefault();
    else if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      submit().catch(refuse);
    }
  }

  const attach = (attaching: Promise<unknown>) => void attaching.then(() => setRefusal(undefined), refuse);

  /** The editor cancels every drop in a webview, so even text has to be put in here. */
  function onDrop(event: DragEvent) {
    event.preventDefault();
    const { dataTransfer } = event;
    const uris = droppedFileUris(dataTransfer);
    const field = input.current;
    if (dataTransfer.files.length) attach(attachFiles(dataTransfer.files));
    else if (uris.length) attach(request({ type: 'attachUris', uris }));
    else if (field) {
      field.setRangeText(dataTransfer.getData('text/plain'), field.selectionEnd, field.selectionEnd, 'end');
      edit(field.value);
    }
  }

  const conversation = run?.settings.demo ? undefined : run;
  const lead = conversation && leadAttempts(conversation).at(-1)?.agent;
  const recipient = composition.subTask ?? lead ?? composition.agent ?? 'coordinator';
  const prompt = conversation || composition.agent ? `Message ${recipient}` : 'Describe a task';
  return (
    <>
      {refusal && (
        <div role="alert">
          <Notice severity="error">{refusal}</Notice>
        </div>
      )}
      <div className="composer" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
        {suggestions.list}
        <Attachments attachments={composition.attachments} />
        <textarea
          ref={input}
          aria-label={prompt}
          aria-description="Enter sends. Shift+Enter starts a new line. @ names a file."
          aria-autocomplete="list"
          {...suggestions.aria}
          placeholder={`${prompt} (@ for files)`}
          value={text}
          onChange={({ target }) => {
            edit(target.value);
            setCaret(target.selectionStart);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onBlur={suggestions.close}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) => {
            // Office programs put a picture of copied text beside the text itself.
            if (!clipboardData.types.includes('text/plain')) attach(attachFiles(clipboardData.files));
          }}
        />
        <div className="composer-tools">
          <Pickers recipient={recipient} composition={composition} />
          {run?.status === 'running' && (
            <IconButton
              icon="stop-circle"
              label="Stop the run"
              onClick={() => runCommand('baton.stop', { run: run.id })}
            />
          )}
          <IconButton icon="send" label="Send" disabled={sending} onClick={() => submit().catch(refuse)} />
        </div>
      </div>
    </>
  );
}

function droppedFileUris(transfer: DataTransfer): string[] {
  // Of several files, the editor puts only the first in the standard list.
  const list = transfer.getData('application/vnd.code.uri-list') || transfer.getData('text/uri-list');
  return list.split(/\r?\n/).filter((line) => line && !/^(#|https?:)/i.test(line));
}

async function attachFiles(files: FileList): Promise<void> {
  for (const file of [...files]) {
    if (file.size > MAX_ATTACHMENT_BYTES)
      throw new Error(`${file.name} is over ${MAX_ATTACHMENT_BYTES / 1e6} MB. Attach a smaller file.`);
    const url = await new Promise<string>((resolve, reject) => {
      const reader = new FileReader();
      reader.addEventListener('load', () => resolve(reader.result as string));
      reader.addEventListener('error', () => reject(reader.error));
      reader.readAsDataURL(file);
    });
    await request({ type: 'attachBytes', name: file.name, data: url.slice(url.indexOf(',') + 1) });
  }
}

function Attachments({ attachments }: Pick<Composition, 'attachments'>) {
  if (!attachments.length) return null;
  return (
    <ul className="attachments row wrap small" aria-label="Attachments">
      {attachments.map(({ kind, label }, index) => (
        <li key={index} className="row" title={label}>
          <Icon name={ATTACHMENT_ICONS[kind]} />
          <span className="ellipsis">{label}</span>
          <IconButton icon="close" label={`Remove ${label}`} onClick={() => send({ type: 'detach', index })} />
        </li>
      ))}
    </ul>
  );
}

function Pickers({ recipient, composition }: { recipient: string; composition: Composition }) {
  const { model, budget, planFirst = false, agent, subTask } = composition;
  const dollars = budget === undefined ? undefined : formatDollars(budget);
  const picker = (name: string, value: string, command: Parameters<typeof runCommand>[0], shown = value) => (
    <Button
      kind="quiet"
      className={name.toLowerCase()}
      title={`${name}: ${value}`}
      aria-label={`${name}: ${value}`}
      onClick={() => runCommand(command)}
    >
      <span className="ellipsis">{shown}</span>
      <Icon name="chevron-down" />
    </Button>
  );
  return (
    <div className="pickers row grow">
      <IconButton icon="add" label="Attach" onClick={() => runCommand('baton.attach')} />
      {picker('Recipient', recipient, 'baton.chooseRecipient')}
      {picker('Model', model ?? 'default', 'baton.chooseModel', model?.replace(/^[^/]*\/(claude-)?/, '') ?? 'Model')}
      {picker('Budget', dollars ?? 'default', 'baton.setBudget', dollars?.replace('.00', '') ?? 'Budget')}
      {agent === undefined && subTask === undefined && (
        <Button
          kind="quiet"
          icon="checklist"
          className="plan-first"
          title="Plan first: hold each plan until you approve it"
          aria-label="Plan first"
          aria-pressed={planFirst}
          onClick={() => runCommand('baton.togglePlanFirst')}
        >
          <span className="roomy">Plan first</span>
        </Button>
      )}
    </div>
  );
}
