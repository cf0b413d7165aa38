export { playDemo, resumeDemo } from './play';
