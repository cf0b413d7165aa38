/** What the webviews' Chromium has, and Node 20 lacks. */
Map.groupBy ??= <Key, Item>(items: Iterable<Item>, keyOf: (item: Item, index: number) => Key) => {
  const groups = new Map<Key, Item[]>();
  [...items].forEach((item, index) =>
    groups.set(keyOf(item, index), [...(groups.get(keyOf(item, index)) ?? []), item]),
  );
  return groups;
};
