import '@vscode/codicons/dist/codicon.css';
import { useEffect, type ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import './base.css';
import { Boundary } from './boundary';
import { sendShared } from './channel';
import { Button, Placeholder } from './controls';

/** Its effect runs after its children's, so their listeners are in place when the extension starts to talk. */
function Ready({ children }: { children: ReactNode }) {
  useEffect(() => sendShared({ type: 'ready' }), []);
  return children;
}

export function mount(view: ReactNode): void {
  const root = document.getElementById('root');
  if (!root) return;
  createRoot(root).render(
    <Boundary
      fallback={(cause, retry) => (
        <Placeholder icon="error" title="This view could not be drawn">
          <p>{cause} The run itself is not affected.</p>
          <Button onClick={retry}>Reload view</Button>
        </Placeholder>
      )}
    >
      <Ready>{view}</Ready>
    </Boundary>,
  );
}
