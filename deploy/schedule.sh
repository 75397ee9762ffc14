#!/usr/bin/env bash
# Builds the Flex Template, and has Cloud Scheduler launch it every night. See docs/dataflow.md.
set -euo pipefail

: "${PROJECT:?}" "${REGION:?}"
: "${REPOSITORY:?the Artifact Registry repository that holds the images}"
: "${BUCKET:?the name of the bucket for the store, the output and temporary files}"
: "${INPUT:?a gs:// folder or glob}"
: "${MODEL:?the reference that fewtag adapt printed}"
NAME=${NAME:-fewtag}
GPU=${GPU:-}
SCHEDULE=${SCHEDULE:-30 2 * * *}

images=$REGION-docker.pkg.dev/$PROJECT/$REPOSITORY
worker=$NAME-worker@$PROJECT.iam.gserviceaccount.com
scheduler=$NAME-scheduler@$PROJECT.iam.gserviceaccount.com
template=gs://$BUCKET/templates/$NAME.json
input_bucket=$(cut -d/ -f3 <<<"$INPUT")
export CLOUDSDK_CORE_PROJECT=$PROJECT

for role in worker scheduler; do
  gcloud iam service-accounts describe "${!role}" >/dev/null 2>&1 ||
    gcloud iam service-accounts create "$NAME-$role"
done

# The launcher and the workers: pull the images, read the input, and write to the one bucket.
gcloud projects add-iam-policy-binding "$PROJECT" \
  --member "serviceAccount:$worker" --role roles/dataflow.worker --condition None
gcloud artifacts repositories add-iam-policy-binding "$REPOSITORY" --location "$REGION" \
  --member "serviceAccount:$worker" --role roles/artifactregistry.reader
gcloud storage buckets add-iam-policy-binding "gs://$input_bucket" \
  --member "serviceAccount:$worker" --role roles/storage.objectViewer
gcloud storage buckets add-iam-policy-binding "gs://$BUCKET" \
  --member "serviceAccount:$worker" --role roles/storage.objectAdmin

# The scheduler: read the template, and start jobs as the worker account.
gcloud projects add-iam-policy-binding "$PROJECT" \
  --member "serviceAccount:$scheduler" --role roles/dataflow.developer --condition None
gcloud iam service-accounts add-iam-policy-binding "$worker" \
  --member "serviceAccount:$scheduler" --role roles/iam.serviceAccountUser
gcloud storage buckets add-iam-policy-binding "gs://$BUCKET" \
  --member "serviceAccount:$scheduler" --role roles/storage.objectViewer

gcloud dataflow flex-template build "$template" --image "$images/launcher" \
  --sdk-language PYTHON --metadata-file "$(dirname "$0")/metadata.json"

# Dataflow allows one active job of a name in a region, which keeps nights from overlapping.
body=$(cat <<JSON
{"launchParameter": {
  "jobName": "$NAME",
  "containerSpecGcsPath": "$template",
  "parameters": {
    ${GPU:+"\"gpu\": \"$GPU\","}
    "input": "$INPUT",
    "output": "gs://$BUCKET/tables",
    "store": "gs://$BUCKET/store",
    "model": "$MODEL"
  },
  "environment": {
    "serviceAccountEmail": "$worker",
    "tempLocation": "gs://$BUCKET/tmp",
    "stagingLocation": "gs://$BUCKET/staging",
    "sdkContainerImage": "$images/worker-$([ -n "$GPU" ] && echo cuda || echo cpu)"
  }
}}
JSON
)
gcloud scheduler jobs delete "$NAME" --location "$REGION" --quiet 2>/dev/null || true
gcloud scheduler jobs create http "$NAME" --location "$REGION" --schedule "$SCHEDULE" \
  --uri "https://dataflow.googleapis.com/v1b3/projects/$PROJECT/locations/$REGION/flexTemplates:launch" \
  --http-method POST --headers Content-Type=application/json --message-body "$body" \
  --oauth-service-account-email "$scheduler"
