package dev.tidemark.catalogs.store;

import dev.tidemark.Internal;
import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.configuration.ConfigSecuritySensitive;
import jakarta.validation.constraints.AssertTrue;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

@Internal
public class OssConfig
{
    private Optional<String> endpoint = Optional.empty();
    private Optional<String> region = Optional.empty();
    private Optional<String> accessKeyId = Optional.empty();
    private Optional<String> accessKeySecret = Optional.empty();
    private Optional<String> securityToken = Optional.empty();

    public Optional<String> getEndpoint()
    {
        return endpoint;
    }

    @Config(StoreKeys.OSS_ENDPOINT)
    @ConfigDescription("Endpoint of OSS, such as oss-cn-hangzhou.aliyuncs.com")
    public OssConfig setEndpoint(@Nullable String endpoint)
    {
        this.endpoint = Optional.ofNullable(endpoint);
        return this;
    }

    public Optional<String> getRegion()
    {
        return region;
    }

    @Config("fs.oss.region")
    @ConfigDescription("Region for which requests are signed, if the endpoint does not show it")
    public OssConfig setRegion(@Nullable String region)
    {
        this.region = Optional.ofNullable(region);
        return this;
    }

    public Optional<String> getAccessKeyId()
    {
        return accessKeyId;
    }

    @Config(StoreKeys.OSS_ACCESS_KEY)
    @ConfigSecuritySensitive
    public OssConfig setAccessKeyId(@Nullable String accessKeyId)
    {
        this.accessKeyId = Optional.ofNullable(accessKeyId);
        return this;
    }

    public Optional<String> getAccessKeySecret()
    {
        return accessKeySecret;
    }

    @Config(StoreKeys.OSS_SECRET_KEY)
    @ConfigSecuritySensitive
    public OssConfig setAccessKeySecret(@Nullable String accessKeySecret)
    {
        this.accessKeySecret = Optional.ofNullable(accessKeySecret);
        return this;
    }

    public Optional<String> getSecurityToken()
    {
        return securityToken;
    }

    @Config(StoreKeys.OSS_SESSION_TOKEN)
    @ConfigSecuritySensitive
    public OssConfig setSecurityToken(@Nullable String securityToken)
    {
        this.securityToken = Optional.ofNullable(securityToken);
        return this;
    }

    @AssertTrue(message = "Set fs.oss.accessKeyId and fs.oss.accessKeySecret together")
    public boolean isKeyComplete()
    {
        return accessKeyId.isPresent() == accessKeySecret.isPresent();
    }
}
