export { playDemo, resumeDemo } from './play';
export { copySample, isPristine, isSample } from './sample';
