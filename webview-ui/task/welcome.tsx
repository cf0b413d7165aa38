import { Button, Link, Placeholder } from '../shared/controls';
import { runCommand } from './channel';

export function Welcome({ agent, sample }: { agent?: string; sample: boolean }) {
  if (agent !== undefined) {
    return (
      <Placeholder icon="comment-discussion" title={`Chat with ${agent}`}>
        <p>There is no coordinator in between. Its edits still wait for your review.</p>
      </Placeholder>
    );
  }
  const play = () => runCommand('baton.runDemo');
  return (
    <Placeholder icon="type-hierarchy-sub" title="Coordinate a task">
      <p>Specialists work on it in parallel. Your files stay as they are until you review and apply the changes.</p>
      {sample ? (
        <Button kind="primary" icon="play" onClick={play}>
          Play the scripted demo
        </Button>
      ) : (
        <Link onClick={play}>Watch a scripted demo</Link>
      )}
    </Placeholder>
  );
}
