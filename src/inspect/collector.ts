/** Where traces go. This file loads nothing of OpenTelemetry, so that asking costs nothing. */
export interface Collector {
  url: string;
  protocol: string;
}

const tracesAt = (base = ''): string | undefined => base.trim() && `${base.trim().replace(/\/+$/, '')}/v1/traces`;

/**
 * The standard variables come before the editor's setting, since the headers that they set are meant for their own
 * endpoint.
 */
export function collectorFrom(env: NodeJS.ProcessEnv, setting?: string): Collector | undefined {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none') return undefined;
  const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || tracesAt(env.OTEL_EXPORTER_OTLP_ENDPOINT || setting);
  const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/protobuf';
  return url ? { url, protocol } : undefined;
}
