package dev.tidemark.format.catalog;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Api;

import java.util.Map;
import java.util.Optional;

/**
 * A stored query.
 *
 * @param properties whatever else the engine needs to run it, such as its columns and owner
 */
@Api
public record View(String sql, Optional<String> comment, Map<String, String> properties)
{
    public View
    {
        properties = ImmutableMap.copyOf(properties);
    }
}
