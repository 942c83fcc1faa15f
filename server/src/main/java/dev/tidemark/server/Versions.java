package dev.tidemark.server;

import java.util.ResourceBundle;

/**
 * The versions that the build has filled in.
 */
public final class Versions
{
    private static final ResourceBundle BUILT = ResourceBundle.getBundle("dev.tidemark.server.versions");

    public static final String TIDEMARK = BUILT.getString("tidemark");
    public static final String TRINO = BUILT.getString("trino");

    private Versions() {}
}
