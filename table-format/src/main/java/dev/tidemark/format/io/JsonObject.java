package dev.tidemark.format.io;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import dev.tidemark.Api;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.lang.Math.toIntExact;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Strict access to a JSON object of a metadata file. A null counts as absent; a value of the wrong kind is an
 * {@link IllegalArgumentException}, never a default.
 */
@Api
public record JsonObject(JsonNode node)
{
    private static final ObjectMapper MAPPER = new ObjectMapper()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    public JsonObject
    {
        checkArgument(node.isObject(), "a JSON object is expected");
    }

    public static JsonObject parse(byte[] bytes)
    {
        return new JsonObject(parseNode(new String(bytes, UTF_8)));
    }

    public static JsonNode parseNode(String json)
    {
        try {
            return MAPPER.readTree(json.startsWith("\uFEFF") ? json.substring(1) : json);
        }
        catch (JsonProcessingException e) {
            throw new IllegalArgumentException("it is not valid JSON (%s)".formatted(e.getOriginalMessage()), e);
        }
    }

    public static ObjectNode newNode()
    {
        return MAPPER.createObjectNode();
    }

    public static byte[] toBytes(JsonNode node)
    {
        return node.toPrettyString().getBytes(UTF_8);
    }

    public Optional<JsonNode> find(String key)
    {
        return Optional.ofNullable(node.get(key)).filter(value -> !value.isNull());
    }

    public JsonNode get(String key)
    {
        return find(key).orElseThrow(() -> new IllegalArgumentException("'%s' is absent".formatted(key)));
    }

    public Optional<String> findText(String key)
    {
        return find(key).map(value -> text(key, value));
    }

    public String text(String key)
    {
        return text(key, get(key));
    }

    public OptionalLong findLong(String key)
    {
        return find(key).isPresent() ? OptionalLong.of(getLong(key)) : OptionalLong.empty();
    }

    public long getLong(String key)
    {
        JsonNode value = get(key);
        checkArgument(value.isIntegralNumber() && value.canConvertToLong(), "'%s' is not a whole number", key);
        return value.longValue();
    }

    public int getInt(String key)
    {
        return toIntExact(getLong(key));
    }

    public JsonObject object(String key)
    {
        return new JsonObject(get(key));
    }

    public List<JsonNode> array(String key)
    {
        JsonNode value = get(key);
        checkArgument(value.isArray(), "'%s' is not an array", key);
        return ImmutableList.copyOf(value);
    }

    public List<String> texts(String key)
    {
        return array(key).stream().map(value -> text(key, value)).collect(toImmutableList());
    }

    /**
     * An object of plain values as text; empty if it is absent.
     */
    public Map<String, String> textMap(String key)
    {
        ImmutableMap.Builder<String, String> map = ImmutableMap.builder();
        for (Map.Entry<String, JsonNode> entry : find(key).map(JsonObject::new).map(object -> object.node().properties()).orElse(Set.of())) {
            checkArgument(entry.getValue().isValueNode(), "'%s' is not text", entry.getKey());
            if (!entry.getValue().isNull()) {
                map.put(entry.getKey(), entry.getValue().asText());
            }
        }
        return map.buildOrThrow();
    }

    private static String text(String key, JsonNode value)
    {
        checkArgument(value.isTextual(), "'%s' is not text", key);
        return value.textValue();
    }
}
