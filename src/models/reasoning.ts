/** The unsigned thinking of an OpenAI-compatible model, as a provider block. Some servers require it back. */
export interface Reasoning {
  type: 'reasoning';
  /** The field of the message that it came in. */
  field: string;
  text: string;
}

export const isReasoning = (block: { type: string }): block is Reasoning => block.type === 'reasoning';
