/** Text from models and files must not reach the terminal as control sequences, which could hide or forge a line. */
export const printable = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(
      /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
      (control) => `\\u{${control.charCodeAt(0).toString(16)}}`,
    );
