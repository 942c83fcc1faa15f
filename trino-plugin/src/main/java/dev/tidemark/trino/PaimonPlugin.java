package dev.tidemark.trino;

import io.trino.spi.Plugin;

public final class PaimonPlugin
        implements Plugin {}
