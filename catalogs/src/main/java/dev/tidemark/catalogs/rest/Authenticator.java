package dev.tidemark.catalogs.rest;

import java.util.Map;
import java.util.Optional;

interface Authenticator
{
    /**
     * The headers that prove who sends a request. Each attempt needs its own.
     */
    Map<String, String> headers(RestRequest request);

    static Authenticator bearer(Optional<String> token)
    {
        return _ -> token.map(value -> Map.of("Authorization", "Bearer " + value)).orElse(Map.of());
    }
}
