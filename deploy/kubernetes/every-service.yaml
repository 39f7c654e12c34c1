# What the five services' Deployments have in common. Kustomize patches each with it.
apiVersion: apps/v1
kind: Deployment
metadata: { name: every-service }
spec:
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { tier: service } }
          matchLabelKeys: [app]
      containers:
        - name: cardhall
          image: cardhall
          env:
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: POSTGRES_PASSWORD } }
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: NATS_PASSWORD } }
            - { name: CARDHALL_CONFIG, value: /etc/cardhall/settings/cardhall.toml }
            - { name: CARDHALL_SECRETS, value: /etc/cardhall/secrets }
            - { name: CARDHALL_GATEWAY, value: "127.0.0.1:7350" }
            - { name: CARDHALL_ADVERTISE, value: "$(POD_IP):7350" }
            - name: CARDHALL_DATABASE_URL
              value: postgresql://cardhall:$(POSTGRES_PASSWORD)@postgres/cardhall
            - { name: CARDHALL_DATABASE_CAPACITY, value: 90GiB }
            - { name: CARDHALL_NATS_URL, value: "nats://cardhall:$(NATS_PASSWORD)@nats:4222" }
          ports:
            - { name: grpc, containerPort: 7350 }
            - { name: metrics, containerPort: 8350 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # The pod leaves its Service before the process stops taking calls.
            preStop: { exec: { command: [sleep, "3"] } }
          # A process uses one core at most. A CPU limit would only add stalls.
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/cardhall/settings, readOnly: true }
            - { name: secrets, mountPath: /etc/cardhall/secrets, readOnly: true }
      volumes:
        - { name: settings, configMap: { name: settings } }
        - { name: secrets, secret: { secretName: secrets, defaultMode: 0440 } }
