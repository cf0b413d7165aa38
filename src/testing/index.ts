export * from './agents';
export * from './assertions';
export * from './scripted-server';
export * from './test-baton';
