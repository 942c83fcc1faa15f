

// Prints the current rows of a table. Arguments: a catalog file, a database and a table.
void main(String[] arguments)
{
try (CatalogFile file = CatalogFile.open(Path.of(arguments[0]))) {
Table table = file.catalog().findTable(new TableName(arguments[1], arguments[2])).orElseThrow();
TableState state = TableState.resolve(table, Version.LATEST);
List<Field> columns = state.schema().fields();
SplitReader reader = new SplitReader(new MergeCache(16 << 20));
for (Split split : Planner.plan(state, TupleDomain.all(), PlanOptions.DEFAULT).splits()) {
try (PageStream pages = reader.read(table, state.schemaOf(split.branch()), split, columns, TupleDomain.all(), ReadOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
for (SourcePage page = pages.nextPage(); page != null; page = pages.nextPage()) {
print(columns, page);
}
}
}
}
}

void print(List<Field> columns, SourcePage page)
{
for (int position = 0; position < page.getPositionCount(); position++) {
List<Object> row = new ArrayList<>();
for (int channel = 0; channel < columns.size(); channel++) {
row.add(columns.get(channel).type().storedType().getObjectValue(page.getBlock(channel), position));
}
IO.println(row);
}
}
