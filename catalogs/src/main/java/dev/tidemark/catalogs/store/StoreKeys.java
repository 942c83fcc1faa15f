package dev.tidemark.catalogs.store;

import dev.tidemark.Internal;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Locale.ENGLISH;

/**
 * The spellings that Paimon, Hadoop and older releases of Trino have for the settings of a store.
 */
@Internal
public final class StoreKeys
{
    public static final String OSS_ENDPOINT = "fs.oss.endpoint";
    public static final String S3_ACCESS_KEY = "s3.aws-access-key";
    public static final String S3_SECRET_KEY = "s3.aws-secret-key";
    static final String OSS_ACCESS_KEY = "fs.oss.access-key-id";
    static final String OSS_SECRET_KEY = "fs.oss.access-key-secret";
    static final String OSS_SESSION_TOKEN = "fs.oss.security-token";
    static final String S3_SESSION_TOKEN = "s3.session-token";

    private static final Pattern S3_KEY = Pattern.compile("(?:s3|s3a|fs\\.s3a|hive\\.s3)\\.(.*)");
    private static final Pattern LEGACY_SWITCH = Pattern.compile("fs\\.native-(\\w+)\\.enabled");

    private StoreKeys() {}

    /**
     * The spelling that the file systems know. Any other key is returned as it is.
     */
    public static String canonical(String key)
    {
        Matcher s3 = S3_KEY.matcher(key);
        if (s3.matches()) {
            return switch (s3.group(1).replace('.', '-')) {
                case "access-key", "aws-access-key" -> S3_ACCESS_KEY;
                case "secret-key", "aws-secret-key" -> S3_SECRET_KEY;
                case "session-token" -> S3_SESSION_TOKEN;
                case "endpoint" -> "s3.endpoint";
                case "region", "endpoint-region" -> "s3.region";
                case "path-style-access" -> "s3.path-style-access";
                case "connection-maximum", "max-connections" -> "s3.max-connections";
                default -> key;
            };
        }
        return switch (key.toLowerCase(ENGLISH)) {
            case "fs.oss.accesskeyid" -> OSS_ACCESS_KEY;
            case "fs.oss.accesskeysecret" -> OSS_SECRET_KEY;
            case "fs.oss.securitytoken" -> OSS_SESSION_TOKEN;
            default -> LEGACY_SWITCH.matcher(key).replaceFirst("fs.$1.enabled");
        };
    }

    /**
     * Paimon takes a bare host name for an endpoint.
     */
    public static String endpoint(String written)
    {
        return written.contains("://") ? written : "https://" + written;
    }
}
