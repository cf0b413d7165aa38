import { Component, type ReactNode } from 'react';
import { messageOf } from '../../src/protocol/format';

interface Props {
  fallback(cause: string, retry: () => void): ReactNode;
  children: ReactNode;
}

/** Keeps a failure to render from blanking the rest of the page. */
export class Boundary extends Component<Props, { cause?: string }> {
  override state: { cause?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { cause: messageOf(error) };
  }

  override render() {
    const { cause } = this.state;
    if (cause === undefined) return this.props.children;
    return this.props.fallback(cause, () => this.setState({ cause: undefined }));
  }
}
