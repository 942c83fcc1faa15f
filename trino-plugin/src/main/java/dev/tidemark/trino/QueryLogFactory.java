package dev.tidemark.trino;

import io.airlift.json.JsonCodec;
import io.airlift.json.JsonCodecFactory;
import io.airlift.log.Logger;
import io.trino.spi.eventlistener.EventListener;
import io.trino.spi.eventlistener.EventListenerFactory;
import io.trino.spi.eventlistener.QueryCompletedEvent;
import io.trino.spi.eventlistener.QueryInputMetadata;
import io.trino.spi.eventlistener.QueryMetadata;
import io.trino.spi.resourcegroups.QueryType;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.Objects.requireNonNull;

/**
 * An event listener for a Trino that has no other: it appends a line of JSON to a file for each query that has read a Paimon table.
 * The file is opened for each line, so it can be moved away at any time.
 */
final class QueryLogFactory
        implements EventListenerFactory
{
    private static final Logger log = Logger.get(QueryLogFactory.class);
    private static final String PATH = "query-log.path";
    private static final JsonCodec<Map<String, Object>> CODEC = new JsonCodecFactory().mapJsonCodec(String.class, Object.class);

    @Override
    public String getName()
    {
        return "paimon-query-log";
    }

    @Override
    public EventListener create(Map<String, String> config, EventListenerContext context)
    {
        // Trino's test server creates every listener of every plugin, without properties
        if (config.isEmpty()) {
            log.warn("The event listener %s is off, since %s is not set", getName(), PATH);
            return new EventListener() {};
        }
        checkArgument(config.keySet().equals(Set.of(PATH)), "The event listener %s takes one property, %s, but has %s", getName(), PATH, config.keySet());
        QueryLog listener = new QueryLog(Path.of(requireNonNull(config.get(PATH))).toAbsolutePath());
        try {
            listener.append("");
        }
        catch (IOException e) {
            throw new UncheckedIOException("Cannot write the query log %s (%s). Check %s".formatted(listener.file(), e, PATH), e);
        }
        return listener;
    }

    private record QueryLog(Path file)
            implements EventListener
    {
        @Override
        public void queryCompleted(QueryCompletedEvent event)
        {
            List<Map<String, Object>> inputs = event.getIoMetadata().getInputs().stream()
                    .filter(input -> input.getConnectorName().equals(Optional.of(PaimonConnectorFactory.NAME)))
                    .map(QueryLog::describe)
                    .distinct()
                    .toList();
            // A procedure shows no rows, and the text of an erase would keep its keys
            if (inputs.isEmpty() || event.getContext().getQueryType().equals(Optional.of(QueryType.ALTER_TABLE_EXECUTE))) {
                return;
            }
            QueryMetadata query = event.getMetadata();
            Map<String, Object> line = new LinkedHashMap<>();
            line.put("queryId", query.getQueryId());
            line.put("createTime", event.getCreateTime().toString());
            line.put("user", event.getContext().getUser());
            line.put("queryState", query.getQueryState());
            line.put("query", query.getQuery());
            query.getPreparedQuery().ifPresent(text -> line.put("preparedQuery", text));
            line.put("inputs", inputs);
            try {
                append(CODEC.toJson(line) + "\n");
            }
            catch (IOException e) {
                log.error(e, "Query %s is missing from the query log %s", query.getQueryId(), file);
            }
        }

        private static Map<String, Object> describe(QueryInputMetadata input)
        {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("catalogName", input.getCatalogName());
            fields.put("schema", input.getSchema());
            fields.put("table", input.getTable());
            input.getConnectorInfo().ifPresent(info -> fields.put("connectorInfo", info));
            return fields;
        }

        synchronized void append(String text)
                throws IOException
        {
            Files.writeString(file, text, CREATE, APPEND);
        }
    }
}
