import { useEffect, useState, type KeyboardEvent } from 'react';
import { mentionAt, mentionOf } from '../../src/protocol/attachments';
import { Icon } from '../shared/controls';
import { request } from './channel';

const LIST_ID = 'file-suggestions';

/** Completes the `@file` at the caret. `replace` gets the whole new text and the caret's place in it. */
export function useFileSuggestions(text: string, caret: number, replace: (text: string, caret: number) => void) {
  const mention = mentionAt(text, caret);
  const query = mention?.query;
  const [found, setFound] = useState<{ query?: string; paths: string[]; active: number }>({ paths: [], active: 0 });
  const close = () => setFound({ paths: [], active: 0 });

  useEffect(() => {
    if (query === undefined) return undefined;
    let wanted = true;
    const offer = (paths: string[]) => wanted && setFound({ query, paths, active: 0 });
    request({ type: 'findFiles', query }).then(offer, () => offer([]));
    return () => void (wanted = false);
  }, [query]);

  const paths = mention ? found.paths : [];
  const { active } = found;

  function accept(path = '') {
    const before = `${text.slice(0, mention?.start)}${mentionOf(path)} `;
    close();
    replace(before + text.slice(caret), before.length);
  }

  /** Whether the key was the list's. */
  function takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (!paths.length || shiftKey) return false;
    if (key === 'ArrowDown' || key === 'ArrowUp')
      setFound({ ...found, active: (active + (key === 'ArrowUp' ? paths.length - 1 : 1)) % paths.length });
    else if (key === 'Enter' || key === 'Tab') {
      // A list that is a keystroke behind would insert the wrong file.
      if (found.query === query) accept(paths[active]);
    } else if (key === 'Escape') close();
    else return false;
    return true;
  }

  const list = paths.length > 0 && (
    <ul id={LIST_ID} className="suggestions" role="listbox" aria-label="Files">
      {paths.map((path, n) => {
        const slash = path.lastIndexOf('/');
        return (
          <li
            key={path}
            id={`${LIST_ID}-${n}`}
            className="row"
            role="option"
            aria-label={path}
            aria-selected={n === active}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => accept(path)}
          >
            <Icon name="file" />
            <span className="ellipsis">{path.slice(slash + 1)}</span>
            <span className="grow ellipsis small">{path.slice(0, Math.max(0, slash))}</span>
          </li>
        );
      })}
    </ul>
  );
  const aria = list ? { 'aria-controls': LIST_ID, 'aria-activedescendant': `${LIST_ID}-${active}` } : {};
  return { list, aria, takeKey, close };
}
