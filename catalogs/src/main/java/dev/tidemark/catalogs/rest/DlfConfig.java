package dev.tidemark.catalogs.rest;

import dev.tidemark.Internal;
import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.configuration.ConfigSecuritySensitive;
import jakarta.validation.constraints.AssertTrue;
import org.jspecify.annotations.Nullable;

import java.net.URI;
import java.util.Optional;

@Internal
public class DlfConfig
{
    private Optional<String> region = Optional.empty();
    private Optional<SigningAlgorithm> signingAlgorithm = Optional.empty();
    private Optional<String> accessKeyId = Optional.empty();
    private Optional<String> accessKeySecret = Optional.empty();
    private Optional<String> securityToken = Optional.empty();
    private Optional<String> tokenPath = Optional.empty();
    private Optional<TokenLoader> tokenLoader = Optional.empty();
    private URI ecsMetadataUrl = URI.create("http://100.100.100.200/latest/meta-data/Ram/security-credentials/");
    private Optional<String> ecsRoleName = Optional.empty();
    private Optional<String> ossEndpoint = Optional.empty();

    public Optional<String> getRegion()
    {
        return region;
    }

    @Config("dlf.region")
    @ConfigDescription("Region for which requests are signed, if uri does not show it")
    public DlfConfig setRegion(@Nullable String region)
    {
        this.region = Optional.ofNullable(region);
        return this;
    }

    public Optional<SigningAlgorithm> getSigningAlgorithm()
    {
        return signingAlgorithm;
    }

    @Config("dlf.signing-algorithm")
    @ConfigDescription("default or openapi; chosen from uri if it is not set")
    public DlfConfig setSigningAlgorithm(@Nullable SigningAlgorithm signingAlgorithm)
    {
        this.signingAlgorithm = Optional.ofNullable(signingAlgorithm);
        return this;
    }

    public Optional<String> getAccessKeyId()
    {
        return accessKeyId;
    }

    @Config("dlf.access-key-id")
    @ConfigDescription("Access key")
    @ConfigSecuritySensitive
    public DlfConfig setAccessKeyId(@Nullable String accessKeyId)
    {
        this.accessKeyId = Optional.ofNullable(accessKeyId);
        return this;
    }

    public Optional<String> getAccessKeySecret()
    {
        return accessKeySecret;
    }

    @Config("dlf.access-key-secret")
    @ConfigDescription("Secret of the access key")
    @ConfigSecuritySensitive
    public DlfConfig setAccessKeySecret(@Nullable String accessKeySecret)
    {
        this.accessKeySecret = Optional.ofNullable(accessKeySecret);
        return this;
    }

    public Optional<String> getSecurityToken()
    {
        return securityToken;
    }

    @Config("dlf.security-token")
    @ConfigDescription("Token of a temporary access key")
    @ConfigSecuritySensitive
    public DlfConfig setSecurityToken(@Nullable String securityToken)
    {
        this.securityToken = Optional.ofNullable(securityToken);
        return this;
    }

    public Optional<String> getTokenPath()
    {
        return tokenPath;
    }

    @Config("dlf.token-path")
    @ConfigDescription("JSON file that holds a temporary access key, and is renewed by something else")
    public DlfConfig setTokenPath(@Nullable String tokenPath)
    {
        this.tokenPath = Optional.ofNullable(tokenPath);
        return this;
    }

    public Optional<TokenLoader> getTokenLoader()
    {
        return tokenLoader;
    }

    @Config("dlf.token-loader")
    @ConfigDescription("Where temporary access keys come from: ecs or local_file")
    public DlfConfig setTokenLoader(@Nullable TokenLoader tokenLoader)
    {
        this.tokenLoader = Optional.ofNullable(tokenLoader);
        return this;
    }

    public URI getEcsMetadataUrl()
    {
        return ecsMetadataUrl;
    }

    @Config("dlf.token-ecs-metadata-url")
    @ConfigDescription("Where an ECS instance finds the keys of its role")
    public DlfConfig setEcsMetadataUrl(URI ecsMetadataUrl)
    {
        this.ecsMetadataUrl = ecsMetadataUrl;
        return this;
    }

    public Optional<String> getEcsRoleName()
    {
        return ecsRoleName;
    }

    @Config("dlf.token-ecs-role-name")
    @ConfigDescription("RAM role of the ECS instance; looked up if it is not set")
    public DlfConfig setEcsRoleName(@Nullable String ecsRoleName)
    {
        this.ecsRoleName = Optional.ofNullable(ecsRoleName);
        return this;
    }

    public Optional<String> getOssEndpoint()
    {
        return ossEndpoint;
    }

    @Config("dlf.oss-endpoint")
    @ConfigDescription("Endpoint of OSS to use in place of the one that the catalog names")
    public DlfConfig setOssEndpoint(@Nullable String ossEndpoint)
    {
        this.ossEndpoint = Optional.ofNullable(ossEndpoint);
        return this;
    }

    @AssertTrue(message = "token.provider=dlf needs dlf.access-key-id and dlf.access-key-secret, or dlf.token-path, or dlf.token-loader=ecs")
    public boolean isKeyGiven()
    {
        return tokenPath.isPresent() || tokenLoader.map(TokenLoader.ECS::equals).orElse(accessKeyId.isPresent() && accessKeySecret.isPresent());
    }

    public enum SigningAlgorithm
    {
        DEFAULT,
        OPENAPI,
    }

    public enum TokenLoader
    {
        ECS,
        LOCAL_FILE,
    }
}
