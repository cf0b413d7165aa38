/** Whether a path with `/` between its parts is `folder` or lies below it. The empty folder is the top. */
export const isWithin = (folder: string, path: string): boolean =>
  !folder || path === folder || path.startsWith(`${folder}/`);
