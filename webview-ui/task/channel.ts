import { useEffect, useEffectEvent, useState } from 'react';
import type { FromTaskView, Target, TaskViewCommand, TaskViewResults, ToTaskView } from '../../src/protocol/task-view';
import { openChannel } from '../shared/channel';

type MessageOf<Type> = Extract<ToTaskView, { type: Type }>;

const { send, request, on } = openChannel<FromTaskView, ToTaskView, TaskViewResults>();
export { request, send };

export const runCommand = (command: TaskViewCommand, target?: Target): void =>
  send({ type: 'command', command, target });

export function useMessage<Type extends ToTaskView['type']>(type: Type, listener: (message: MessageOf<Type>) => void) {
  const receive = useEffectEvent(listener);
  useEffect(() => on(type, (message) => receive(message)), [type]);
}

/** The last message of this type. */
export function useLatest<Type extends ToTaskView['type']>(type: Type): MessageOf<Type> | undefined {
  const [latest, setLatest] = useState<MessageOf<Type>>();
  useMessage(type, setLatest);
  return latest;
}
