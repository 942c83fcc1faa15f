package dev.tidemark.catalogs.rest;

import java.net.URLEncoder;
import java.util.SortedMap;
import java.util.function.UnaryOperator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

/**
 * @param path percent-encoded, from {@code /v1} on
 * @param query not encoded
 * @param body empty if there is none
 */
record RestRequest(String method, String path, SortedMap<String, String> query, String body)
{
    static String encode(String text)
    {
        return URLEncoder.encode(text, UTF_8);
    }

    String queryString(UnaryOperator<String> encoding)
    {
        return query.entrySet().stream()
                .map(parameter -> parameter.getKey() + "=" + encoding.apply(parameter.getValue()))
                .collect(joining("&"));
    }
}
