package dev.tidemark.format.io;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.trino.filesystem.Location;

import static com.google.common.io.Files.simplifyPath;

/**
 * Which spellings name the same place. {@link Storage#identity} says what the text is for.
 */
final class PathIdentity
{
    private PathIdentity() {}

    /**
     * @param path within the store of the location
     */
    static String of(Location location, String path)
    {
        String scheme = location.scheme().orElse("");
        String host = Ascii.toLowerCase(location.host().orElse(""));
        String store = switch (scheme) {
            case "file", "local" -> "file:";
            case "s3", "s3a", "s3n", "oss" -> "s3:" + host;
            case "abfs", "abfss", "wasb", "wasbs" -> "azure:" + location.userInfo().orElse("") + "@" + host.replaceFirst("\\..*", "");
            case "hdfs", "viewfs", "webhdfs", "swebhdfs" -> "hdfs:";
            default -> scheme + ":" + host;
        };
        return store + CharMatcher.is('/').trimTrailingFrom(simplifyPath("/" + path)) + "/";
    }
}
