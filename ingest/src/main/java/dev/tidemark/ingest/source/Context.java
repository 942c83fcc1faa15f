package dev.tidemark.ingest.source;

import dev.tidemark.Api;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.watch.DeadLetters;
import dev.tidemark.ingest.watch.Monitor;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * What a source works with.
 *
 * @param name the name under which its position is kept, if the user gave one
 * @param untilEnd whether to stop at what the input held at the start
 * @param stopped turns true when the process is asked to stop
 */
@Api
public record Context(
        Catalog catalog,
        LoadOptions options,
        Optional<String> name,
        Duration commitInterval,
        boolean untilEnd,
        Monitor monitor,
        DeadLetters deadLetters,
        BooleanSupplier stopped) {}
